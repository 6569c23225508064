// What the tabs of a plugin share.
import type { Company, Plugin } from '@berth/sdk';
import { useState, type ComponentProps, type ReactNode } from 'react';
import { explain } from '../../lib/errors.ts';
import { Age } from '../../ui/Age.tsx';
import { Badge, type Tone } from '../../ui/Badge.tsx';
import { Button } from '../../ui/Button.tsx';
import { textOf } from '../../ui/Dialog.tsx';
import type { Schema } from './schema.ts';

interface Described {
  displayName: string;
  description?: string;
}

/** What the page shows of a manifest. */
export interface Manifest extends Described {
  author?: string;
  instanceConfigSchema?: Schema;
  jobs?: unknown[];
  agents?: (Described & { agentKey: string })[];
  tools?: (Described & { name: string; parametersSchema?: Schema })[];
  webhooks?: (Described & { endpointKey: string })[];
  localFolders?: (Described & { folderKey: string; access?: string })[];
}

export const manifestOf = (plugin: Plugin) => plugin.manifest as Manifest;

export interface TabProps {
  plugin: Plugin;
  /** The one that the header has chosen. */
  company: Company;
}

export const lifeEvents = ['installed', 'changed', 'status', 'removed'].map((what) => `plugin.${what}`);

const tones: Record<string, Tone> = {
  ready: 'good', ok: 'good', succeeded: 'good', success: 'good', starting: 'info', running: 'info', pending: 'info',
  degraded: 'attention', interrupted: 'attention', error: 'bad', failed: 'bad', unhealthy: 'bad',
};

export const Outcome = ({ status }: { status: string }) => <Badge tone={tones[status]}>{status}</Badge>;

/** A plugin's status, or its health if that is the worse. */
export function Status({ plugin: { status, health, trusted } }: { plugin: Plugin }) {
  const ailing = status === 'ready' && health && health.status !== 'ok';
  return (
    <>
      <Outcome status={ailing ? health.status.replace('error', 'unhealthy') : status === 'installed' ? 'starting' : status} />
      {trusted && <Badge tone="attention" title="It is trusted">no sandbox</Badge>}
    </>
  );
}

export function Section({ title, hint, children }: { title: string; hint?: ReactNode; children: ReactNode }) {
  return (
    <section className="plugin-section" aria-label={title}>
      <header><h2>{title}</h2>{hint && <p className="muted">{hint}</p>}</header>
      {children}
    </section>
  );
}

/** It moves once the daemon says that it has. */
export function Switch({ on, onChange, children }: { on: boolean; onChange: (on: boolean) => unknown; children: ReactNode }) {
  return <Button className="plugin-switch" role="switch" aria-checked={on} onClick={() => onChange(!on)}>{children}</Button>;
}

/** A form of one line, which keeps what was typed if that is refused. */
export function Adder({ action, onAdd, children, ...input }: ComponentProps<'input'> & { action: string; onAdd: (text: string, form: FormData) => Promise<unknown> }) {
  const [problem, setProblem] = useState('');
  async function add(element: HTMLFormElement) {
    const form = new FormData(element);
    await onAdd(textOf(form, 'text'), form);
    element.reset();
    setProblem('');
  }
  return (
    <form className="row plugin-adder" onSubmit={(event) => { event.preventDefault(); add(event.currentTarget).catch((error) => setProblem(explain(error))); }}>
      <input name="text" className="grow" required pattern=".*\S.*" autoCapitalize="off" autoComplete="off" spellCheck={false} {...input} />
      {children}
      <Button type="submit">{action}</Button>
      {problem && <p className="problem" role="alert">{problem}</p>}
    </form>
  );
}

interface Attempt {
  status: string;
  error?: string;
  startedAt: string;
  finishedAt: string | null;
}

/** One run of a job, or one delivery of a webhook. */
export function Run({ run: { status, error, startedAt, finishedAt }, children }: { run: Attempt; children: ReactNode }) {
  const ms = finishedAt === null ? undefined : Date.parse(finishedAt) - Date.parse(startedAt);
  return (
    <div className="plugin-run">
      <span><Outcome status={status} /></span>
      <span className="clip">{children}</span>
      <span className="muted">{ms !== undefined && (ms < 1000 ? `${ms} ms` : `${(ms / 1000).toFixed(1)} s`)}</span>
      <span className="muted"><Age since={startedAt} /> ago</span>
      {error && <p className="problem prose">{error}</p>}
    </div>
  );
}
