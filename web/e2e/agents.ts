// Sessions that stand in for agents. The daemon judges their activity as it does a real one's, by hooks, screen or protocol.
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Session } from '@berth/sdk';
import type { Berth } from './harness.ts';

const script = (name: string) => join(import.meta.dirname, 'testdata', name);

/** The variables that testdata/standin.sh describes. */
export type Scene = Partial<Record<'FIRST' | 'SAY' | 'BUSY' | 'ASK', string>>;

export function terminalAgent(berth: Berth, name: string, scene: Scene, ...flags: string[]): Promise<Session> {
  const env = Object.entries(scene).flatMap(([key, value]) => ['-e', `${key}=${value}`]);
  return berth.json('run', '-d', '--name', name, '--agent', 'claude', ...env, ...flags, '--', script('standin.sh'));
}

/** It asks the question at each prompt. */
export function acpAgent(berth: Berth, name: string, question: string, ...flags: string[]): Promise<Session> {
  return berth.json('run', '-d', '--name', name, '--agent', 'acp', '-e', `ASK=${question}`, ...flags, '--', script('acp.sh'));
}

/** Makes the working folder a repository with one commit. */
export function repository(berth: Berth, files: Record<string, string>): void {
  const git = (...args: string[]) => execFileSync('git', args, { cwd: berth.work, env: berth.env });
  git('init', '-q', '-b', 'main');
  git('config', 'user.name', 'Ada');
  git('config', 'user.email', 'ada@example.com');
  for (const [name, text] of Object.entries(files)) writeFileSync(join(berth.work, name), text);
  git('add', '.');
  git('commit', '-qm', 'first');
}
