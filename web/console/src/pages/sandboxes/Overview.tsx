// A sandbox's sessions, and all that it was given.
import type { Mount, Sandbox } from '@berth/sdk';
import type { ReactNode } from 'react';
import { formatBytes } from '../../lib/bytes.ts';
import { href } from '../../lib/router.ts';
import { label, useSessions } from '../../lib/sessions.ts';
import { Badge } from '../../ui/Badge.tsx';
import { StatusBadge } from '../sessions/parts.tsx';

const names = (list: string[] = []) => list.length > 0 && <code>{list.join(', ')}</code>;

const mounts = (list: Mount[]) => list.length > 0 && list.map(({ path, writable, why }) => (
  <div key={path}><code>{path}</code> <Badge tone={writable ? 'info' : 'plain'}>{writable ? 'writable' : 'read-only'}</Badge> <span className="muted">{why}</span></div>
));

export function Overview({ sandbox }: { sandbox: Sandbox }) {
  const all = useSessions().data ?? [];
  const sessions = all.filter((one) => one.sandboxId === sandbox.id);
  const { memoryBytes, processes } = sandbox.limits;
  const usual = ({ why, writable }: Mount) => !writable && (why === 'system' || why === 'toolchain');
  const tools = sandbox.mounts.filter(usual);
  const own = sandbox.mounts.filter((mount) => !usual(mount)).sort((a, b) => Number(!a.writable) - Number(!b.writable));
  const addressee = (id: string) => all.find((one) => one.id === id)?.name ?? id;
  const facts: [string, ReactNode][] = [
    ['Working folder', <><code>{sandbox.dir}</code> {sandbox.cow && <Badge tone="info">a copy of yours</Badge>}</>],
    ['Private home', <code>{sandbox.home}</code>],
    ['Template', sandbox.template],
    ['Your files', mounts(own)],
    ['System and tools', tools.length > 0 && <details><summary>{tools.length} paths, read-only</summary>{mounts(tools)}</details>],
    ['Network', sandbox.net === 'host' ? 'This machine’s, with no rules' : names(sandbox.allow)],
    ['Forwarded ports', names(sandbox.ports.map(({ hostPort, port }) => `127.0.0.1:${hostPort} → ${port}`))],
    ['Secrets', names(sandbox.secrets)],
    ['Variables', names(sandbox.variables)],
    ['Agent settings', names(sandbox.settings)],
    ['May write to', names(sandbox.mailTo.map(addressee))],
    ['Plugin tools', names(sandbox.tools)],
    ['Limits', [memoryBytes && `${formatBytes(memoryBytes)} of memory`, processes && `${processes} processes`].filter(Boolean).join(', ')],
  ];
  return (
    <>
      <h2>Sessions</h2>
      <div className="card sandbox-rows">
        {sessions.map((session) => (
          <a key={session.id} className="row" href={href('session', session.id)}><b className="clip">{label(session)}</b><StatusBadge session={session} /></a>
        ))}
        {sessions.length === 0 && <p className="muted">None. Start one with <code>berth run --in {sandbox.name} -- COMMAND</code>.</p>}
      </div>
      <h2>What it was given</h2>
      <dl className="card sandbox-rows sandbox-facts">
        {facts.map(([name, value]) => <div key={name}><dt className="muted">{name}</dt><dd>{value || <span className="muted">none</span>}</dd></div>)}
      </dl>
    </>
  );
}
