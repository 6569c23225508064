// What a sandbox changed in its copy of a folder, and bringing that out.
import type { Sandbox } from '@berth/sdk';
import { Check, RefreshCw } from 'lucide-react';
import { useState } from 'react';
import { berth } from '../../lib/berth.ts';
import { collect, formatBytes } from '../../lib/bytes.ts';
import { useLoad } from '../../lib/query.ts';
import { Button } from '../../ui/Button.tsx';
import { Dialog } from '../../ui/Dialog.tsx';
import { Await, Note } from '../../ui/Note.tsx';
import { Patch, visible } from '../../ui/Patch.tsx';
import { toast } from '../../ui/toast.tsx';

const maxPatch = 4 << 20;

async function load(sandbox: string, signal?: AbortSignal) {
  const { result, chunks } = await berth.read('sandbox.diff', { sandbox, noBinary: true }, { signal });
  const { blob, cut } = await collect(chunks, maxPatch);
  const { dir, files, moreFiles = 0, skipped = [] } = result;
  return { dir, files, count: files.length + moreFiles, skipped, patch: await blob.text(), cut };
}

const counted = (files: number) => `${files} file${files === 1 ? '' : 's'}`;

export function Changes({ sandbox }: { sandbox: Sandbox }) {
  const changes = useLoad(['changes', sandbox.id], (signal) => load(sandbox.id, signal), ['sandbox.applied']);
  const [reviewed, setReviewed] = useState<typeof changes.data>();

  async function apply() {
    if (JSON.stringify(await load(sandbox.id)) !== JSON.stringify(reviewed)) {
      changes.reload();
      throw new Error('The sandbox has changed its files since this diff. Nothing was applied: cancel, and read the new one.');
    }
    const { files, moreFiles = 0 } = await berth.call('sandbox.apply', { sandbox: sandbox.id });
    toast(`Applied ${counted(files.length + moreFiles)}.`);
  }

  return (
    <>
      <Await of={changes} what="the changes">{({ dir, files, count, skipped, patch, cut }) => {
        const folders = files.filter(({ path }) => path.endsWith('/')).map(({ path, status }) => `${path} (${status})`);
        return (
          <>
            <div className="row">
              <p className="grow prose">{count > 0 && <><b>{counted(count)}</b> changed in its copy of <code>{dir}</code></>}</p>
              <Button kind="quiet" icon={RefreshCw} title="Refresh" onClick={changes.reload} />
              <Button kind="primary" disabled={count === 0} onClick={() => setReviewed(changes.data)}>Apply…</Button>
            </div>
            {cut && <p className="problem">Only the first {formatBytes(maxPatch)} are shown. Read it all with <code>berth sandbox diff {sandbox.name}</code>.</p>}
            {folders.length > 0 && <p className="muted prose">Empty folders: {visible(folders.join(', '))}</p>}
            {skipped.length > 0 && <p className="muted prose">Never brought out: {visible(skipped.join(', '))}</p>}
            {count > 0 ? <Patch text={patch} /> : <Note icon={Check} title="Nothing to apply"><p>The copy is as it was made, or last applied.</p></Note>}
          </>
        );
      }}</Await>
      {reviewed && (
        <Dialog title={`Apply ${counted(reviewed.count)}?`} action="Apply" onSubmit={apply} onClose={() => setReviewed(undefined)}>
          <p className="prose">They are written or deleted in <code>{reviewed.dir}</code>. If you changed one of them too, nothing is applied.</p>
        </Dialog>
      )}
    </>
  );
}
