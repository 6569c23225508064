// The sandboxes: #/sandboxes, and #/sandboxes/ID followed by nothing, files/PATH, network or changes.
import type { Sandbox } from '@berth/sdk';
import { Box, Square, Trash2 } from 'lucide-react';
import { useState } from 'react';
import { berth } from '../../lib/berth.ts';
import { useCall } from '../../lib/query.ts';
import { go, href } from '../../lib/router.ts';
import { label, useSessions } from '../../lib/sessions.ts';
import { Age } from '../../ui/Age.tsx';
import { Badge } from '../../ui/Badge.tsx';
import { Button } from '../../ui/Button.tsx';
import { Dialog } from '../../ui/Dialog.tsx';
import { Await, Note } from '../../ui/Note.tsx';
import { Page, Tabs } from '../../ui/Page.tsx';
import { Changes } from './Changes.tsx';
import { Files } from './Files.tsx';
import { Network, useRefusals } from './Network.tsx';
import { Overview } from './Overview.tsx';
import './sandboxes.css';

const lifeEvents = ['created', 'changed', 'started', 'stopped', 'removed'].map((what) => `sandbox.${what}`);

export function SandboxesPage({ route: [id, ...rest] }: { route: string[] }) {
  const list = useCall('sandbox.list', {}, lifeEvents);
  const sandbox = list.data?.find((one) => one.id === id) ?? list.data?.find((one) => one.name === id);
  if (sandbox) return <SandboxView key={sandbox.id} sandbox={sandbox} route={rest} />;
  return (
    <Page title="Sandboxes">
      <Await of={list} what="the sandboxes">{(all) => (id === undefined ? <List sandboxes={all} /> : (
        <Note icon={Box} title="There is no such sandbox"><p>It may have been removed.</p><a className="link" href={href('sandboxes')}>See all</a></Note>
      ))}</Await>
    </Page>
  );
}

const Status = ({ sandbox }: { sandbox: Sandbox }) => <Badge tone={sandbox.status === 'running' ? 'good' : 'plain'}>{sandbox.status}</Badge>;

function List({ sandboxes }: { sandboxes: Sandbox[] }) {
  const sessions = useSessions().data ?? [];
  if (sandboxes.length === 0) {
    return <Note icon={Box} title="No sandboxes"><p>Launch a session in one, or run <code>berth sandbox create NAME</code>.</p></Note>;
  }
  return (
    <div className="card sandbox-rows">
      {sandboxes.toReversed().map((sandbox) => (
        <a key={sandbox.id} className="row" href={href('sandboxes', sandbox.id)}>
          <Box />
          <span className="grow">
            <span className="row"><b className="clip">{sandbox.name}</b><Status sandbox={sandbox} />{sandbox.cow && <Badge tone="info">copy</Badge>}</span>
            <span className="row muted"><code className="clip">{sandbox.dir}</code></span>
          </span>
          <span className="muted clip sandbox-wide">{sessions.filter((one) => one.sandboxId === sandbox.id).map(label).join(', ')}</span>
          <span className="muted sandbox-cell sandbox-wide">{describeNetwork(sandbox)}</span>
          <span className="muted sandbox-age"><Age since={sandbox.createdAt} /></span>
        </a>
      ))}
    </div>
  );
}

function describeNetwork({ net, allow: { length } }: Sandbox): string {
  if (net === 'host') return 'host network';
  return length === 0 ? 'no network' : `${length} network rule${length === 1 ? '' : 's'}`;
}

function SandboxView({ sandbox, route: [tab = '', ...path] }: { sandbox: Sandbox; route: string[] }) {
  const [asking, setAsking] = useState<'stop' | 'remove'>();
  const refusals = useRefusals(sandbox.id);
  const refused = refusals.data?.filter((one) => !one.allowed).length ?? 0;
  const views = [
    { word: '', label: 'Overview', view: <Overview sandbox={sandbox} /> },
    { word: 'files', label: 'Files', view: <Files sandbox={sandbox} path={path.join('/') || sandbox.dir} /> },
    { word: 'network', label: <>Network {refused > 0 && <Badge tone="attention">{refused}</Badge>}</>, view: <Network sandbox={sandbox} refusals={refusals} /> },
    ...(sandbox.cow ? [{ word: 'changes', label: 'Changes', view: <Changes sandbox={sandbox} /> }] : []),
  ];
  const current = views.find(({ word }) => word === tab) ?? views[0];
  const actions = (
    <>
      {sandbox.status === 'running' && <Button icon={Square} onClick={() => setAsking('stop')}>Stop</Button>}
      <Button kind="danger" icon={Trash2} onClick={() => setAsking('remove')}>Remove</Button>
    </>
  );
  async function remove(form: FormData) {
    await berth.call('sandbox.remove', { sandbox: sandbox.id, force: form.has('force') });
    go('sandboxes');
  }
  const close = () => setAsking(undefined);
  return (
    <Page title={sandbox.name} beside={<Status sandbox={sandbox} />} actions={actions} full>
      <Tabs tabs={views.map((one) => ({ label: one.label, href: href('sandboxes', sandbox.id, one.word), current: one === current }))} />
      <div className="sandbox-body"><div className="stack">{current?.view}</div></div>
      {asking === 'stop' && (
        <Dialog title={`Stop ${sandbox.name}?`} action="Stop" onSubmit={() => berth.call('sandbox.stop', { sandbox: sandbox.id })} onClose={close}>
          <p>Its sessions and other processes end. Its files stay.</p>
        </Dialog>
      )}
      {asking === 'remove' && (
        <Dialog title={`Remove ${sandbox.name}?`} action="Remove" onSubmit={remove} onClose={close}>
          <p>It stops, and its own files are deleted for good. This machine’s folders that it was given stay.</p>
          <label className="row"><input type="checkbox" name="force" />Force: even with a running session, or work that is nowhere else</label>
        </Dialog>
      )}
    </Page>
  );
}
