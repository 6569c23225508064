// Fixtures for tests against the real binary: an installation of its own, Chromium, and a page that is signed in.
import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { type Browser, chromium, type Page } from 'playwright-core';
import { test as base, expect } from 'vitest';
import { findChromium } from './chromium.ts';

const exec = promisify(execFile);
const binary = resolve(process.env.BERTH_TEST_BINARY ?? join(import.meta.dirname, '../../bin/berth'));
const path = process.env.PATH ?? '/usr/bin:/bin';

/** How long a test waits for what should happen at once. */
export const patience = 30_000;

export interface WebLink {
  url: string;
  origin: string;
  token: string;
}

/** One user's installation. */
export class Berth {
  readonly binary = binary;
  /** The user's HOME. */
  readonly dir: string;
  /** The working folder of commands, which a sandbox can be given. */
  readonly work: string;
  /** The whole environment of commands. */
  readonly env: Record<string, string>;

  constructor(dir: string) {
    this.dir = dir;
    this.work = join(dir, 'work');
    this.env = {
      HOME: dir,
      BERTH_HOME: join(dir, 'state'),
      PATH: dirname(binary) + delimiter + path,
      SHELL: '/bin/sh',
      LANG: 'C.UTF-8',
      TERM: 'xterm-256color',
    };
  }

  /** Runs a command that must succeed, and returns what it printed. */
  async run(...args: string[]): Promise<string> {
    const running = exec(binary, args, { env: this.env, cwd: this.work, timeout: 2 * patience, maxBuffer: 64 << 20 });
    running.child.stdin?.end();
    return (await running).stdout;
  }

  async json<T>(...args: string[]): Promise<T> {
    return JSON.parse(await this.run('--json', ...args)) as T;
  }

  /** Serves HTTP, with any flags of `berth web`, and returns a new link and token. */
  web(...flags: string[]): Promise<WebLink> {
    return this.json<WebLink>('web', ...flags);
  }

  /** Kills the daemon and waits until it is gone. Any command starts the next. */
  async killDaemon(): Promise<void> {
    const { pid } = await this.json<{ pid: number | null }>('daemon', 'status');
    if (pid === null) return;
    kill(pid);
    await until(async () => !(await this.processes()).includes(pid));
  }

  /** Ends the sessions, the sandboxes and the daemon, and fails if a process stays. */
  async close(): Promise<void> {
    try {
      if (existsSync(this.env.BERTH_HOME ?? '')) {
        const sessions = await this.json<{ id: string; status: string }[]>('ls');
        const running = sessions.filter((s) => s.status === 'running');
        await Promise.allSettled(running.map((s) => this.run('stop', '--grace', '0s', s.id)));
        const sandboxes = await this.json<{ id: string }[]>('sandbox', 'ls');
        await Promise.allSettled(sandboxes.map((s) => this.run('sandbox', 'rm', '--force', s.id)));
        await this.run('daemon', 'stop');
      }
      await until(async () => (await this.processes()).length === 0);
    } finally {
      const left = await this.processes();
      left.forEach(kill);
      await exec('chmod', ['-R', 'u+rwX', this.dir]).catch(() => undefined); // rm reports what this missed
      await rm(this.dir, { recursive: true, force: true, maxRetries: 3 });
      expect(left, 'processes left behind').toEqual([]);
    }
  }

  /** The live processes that have this installation's HOME. */
  private async processes(): Promise<number[]> {
    const pids = (await readdir('/proc').catch(() => [])).map(Number).filter(Number.isInteger);
    const environments = await Promise.all(pids.map((pid) => readFile(`/proc/${String(pid)}/environ`, 'latin1').catch(() => '')));
    return pids.filter((_, i) => environments[i]?.split('\0').includes(`HOME=${this.dir}`));
  }
}

function kill(pid: number): void {
  try {
    process.kill(pid, 'SIGKILL');
  } catch {
    // It has exited already.
  }
}

/** Waits, for as long as there is patience, for a state that no event announces. */
async function until(ok: () => Promise<boolean>): Promise<void> {
  for (const end = Date.now() + patience; Date.now() < end && !(await ok()); ) await sleep(20);
}

/** Returns a list that collects a page's uncaught errors and breaches of the content security policy. */
export function watchErrors(page: Page): string[] {
  const errors: string[] = [];
  page.on('pageerror', (error) => errors.push(error.stack ?? error.message));
  page.on('console', (message) => {
    if (message.type() === 'error' && message.text().includes('Content Security Policy')) errors.push(message.text());
  });
  return errors;
}

/** Saves a screenshot in the folder that BERTH_TEST_SHOTS names, if any. */
export async function shoot(page: Page, name: string): Promise<void> {
  if (process.env.BERTH_TEST_SHOTS) await page.screenshot({ path: join(process.env.BERTH_TEST_SHOTS, `${name}.png`) });
}

export const test = base.extend<{ berth: Berth; browser: Browser; page: Page }>({
  // eslint-disable-next-line no-empty-pattern -- vitest reads a fixture's needs from the pattern
  berth: async ({}, provide) => {
    if (!existsSync(binary)) throw new Error(`${binary} is missing; run make`);
    const berth = new Berth(await mkdtemp(join(tmpdir(), 'berth-')));
    await mkdir(berth.work);
    await provide(berth);
    await berth.close();
  },
  browser: [
    // eslint-disable-next-line no-empty-pattern -- as above
    async ({}, provide) => {
      const browser = await chromium.launch({ executablePath: findChromium() });
      await provide(browser);
      await browser.close();
    },
    { scope: 'file' },
  ],
  page: async ({ berth, browser, task }, provide) => {
    const context = await browser.newContext({ viewport: { width: 1440, height: 900 } });
    context.setDefaultTimeout(patience);
    const page = await context.newPage();
    const errors = watchErrors(page);
    await page.goto((await berth.web()).url);
    await provide(page);
    await shoot(page, task.name.replaceAll(/\W+/g, '-'));
    await context.close();
    expect(errors, 'errors in the page').toEqual([]);
  },
});
