// What a session has changed in its worktree, and the way to merge it.
import type { Diff, Event, Session } from '@berth/sdk';
import { FileCheck, GitBranch, GitMerge, RefreshCw } from 'lucide-react';
import { useState } from 'react';
import { berth } from '../../lib/berth.ts';
import { can } from '../../lib/me.ts';
import { useCall, useLoad } from '../../lib/query.ts';
import { href } from '../../lib/router.ts';
import { label } from '../../lib/sessions.ts';
import { Badge } from '../../ui/Badge.tsx';
import { Button } from '../../ui/Button.tsx';
import { Await, Note } from '../../ui/Note.tsx';
import { Counts, Patch, visible } from '../../ui/Patch.tsx';
import { MergeDialog } from './MergeDialog.tsx';

const maxPatch = 4 << 20, maxListed = 1000;

async function load(session: string, signal: AbortSignal): Promise<{ diff: Diff; text: string; cut: boolean }> {
  const { result: diff, chunks } = await berth.read('worktree.diff', { session, noBinary: true }, { signal });
  const decoder = new TextDecoder();
  let text = '';
  for await (const chunk of chunks) {
    text += decoder.decode(chunk, { stream: true });
    if (text.length > maxPatch) return { diff, text: text.slice(0, text.lastIndexOf('\n') + 1), cut: true };
  }
  return { diff, text, cut: false };
}

export function Changes({ session }: { session: Session }) {
  if (session.worktree) return <Worktree session={session} />;
  return (
    <Note icon={GitBranch} title="This session has no branch of its own">
      <p>Launch one with a worktree, or with <code>berth run --worktree</code>, to read and merge its changes here.</p>
      {session.sandboxId && can('sandbox.show') && <CopyLink sandbox={session.sandboxId} />}
    </Note>
  );
}

function CopyLink({ sandbox }: { sandbox: string }) {
  const { data } = useCall('sandbox.show', { sandbox });
  return data?.cow && <a className="link" href={href('sandboxes', sandbox, 'changes')}>It works on a copy: see the changes in its sandbox</a>;
}

function Worktree({ session }: { session: Session }) {
  const outdates = ({ type, sessionId }: Event) =>
    type === 'worktree.merged' || (sessionId === session.id && (type === 'agent.activity' || type === 'session.ended'));
  const changes = useLoad(session.id, (signal) => load(session.id, signal), outdates);
  const [merging, setMerging] = useState(false);
  return (
    <>
      {merging && <MergeDialog session={session} onClose={() => setMerging(false)} />}
      <Await of={changes} what="the diff">
        {({ diff, text, cut }) => {
          const count = diff.files.length + (diff.moreFiles ?? 0);
          const sum = (key: 'added' | 'deleted') => diff.files.reduce((total, file) => total + file[key], 0);
          return (
            <div className="stack">
              <div className="row session-summary">
                <b>{count} {count === 1 ? 'file' : 'files'}</b>
                <Counts added={sum('added')} deleted={sum('deleted')} />
                <span className="muted clip grow">against <code>{diff.base}</code></span>
                <Button icon={RefreshCw} title="Refresh" onClick={changes.reload} />
                {can('worktree.merge') && <Button icon={GitMerge} kind="primary" disabled={count === 0} onClick={() => setMerging(true)}>Merge</Button>}
              </div>
              {count === 0 && <Note icon={FileCheck} title="No changes"><p>The worktree has nothing that {diff.base} lacks.</p></Note>}
              {cut && <p className="card padded">The patch is over 4 MiB, so only its start is here. <code>berth diff {label(session)}</code> prints it all.</p>}
              {count > 1 && <Files diff={diff} count={count} />}
              <Patch text={text} />
            </div>
          );
        }}
      </Await>
    </>
  );
}

function Files({ diff, count }: { diff: Diff; count: number }) {
  function reveal(path: string) {
    const file = [...document.querySelectorAll<HTMLDetailsElement>('details.patch')].find((one) => one.dataset.path === path);
    if (!file) return;
    file.open = true;
    file.scrollIntoView();
    file.querySelector('summary')?.focus();
  }
  return (
    <ul className="session-files card" aria-label="Changed files">
      {diff.files.slice(0, maxListed).map((file) => (
        <li key={file.path}>
          <button className="row" onClick={() => reveal(file.path)}>
            <span className="mono clip">{visible(file.path)}</span>
            {file.status !== 'modified' && <Badge>{file.status}</Badge>}
            <span className="grow" />
            {file.binary ? <span className="muted">binary</span> : <Counts {...file} />}
          </button>
        </li>
      ))}
      {count > maxListed && <li className="muted">and {count - maxListed} more</li>}
    </ul>
  );
}
