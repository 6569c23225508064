// An issue's files. They are only ever saved, and never shown.
import { fromBase64, type Issue, type IssueAttachment } from '@berth/sdk';
import { Download, Paperclip, Trash2 } from 'lucide-react';
import { useRef, useState } from 'react';
import { useBoard, useBoardCall } from '../../lib/board.tsx';
import { formatBytes, save } from '../../lib/bytes.ts';
import { explain } from '../../lib/errors.ts';
import { Button } from '../../ui/Button.tsx';
import { Dialog } from '../../ui/Dialog.tsx';
import { visible } from '../../ui/Patch.tsx';
import { toast } from '../../ui/toast.tsx';

const maxAttachment = 8 << 20;

const base64 = (file: File) => new Promise<string>((resolve, reject) => {
  const reader = new FileReader();
  reader.onload = () => resolve(/,([^,]*)$/.exec(reader.result as string)?.[1] ?? '');
  reader.onerror = () => reject(new Error('it cannot be read'));
  reader.readAsDataURL(file);
});

export function Attach({ issue }: { issue: Issue }) {
  const { call, can } = useBoard();
  const input = useRef<HTMLInputElement>(null);
  const [busy, setBusy] = useState(false);
  async function upload(files: File[]) {
    setBusy(true);
    for (const file of files) {
      try {
        if (file.size > maxAttachment) throw new Error(`an attachment may have ${formatBytes(maxAttachment)}`);
        await call('attachment.add', { issueId: issue.id, originalFilename: file.name, contentType: file.type, contentBase64: await base64(file) });
      } catch (error) {
        toast(`${file.name}: ${explain(error)}`, 'bad');
      }
    }
    setBusy(false);
  }
  return (
    <>
      <input ref={input} type="file" multiple hidden onChange={({ target }) => { void upload([...target.files ?? []]); target.value = ''; }} />
      <Button kind="quiet" icon={Paperclip} disabled={busy || !can('attachment.add')} onClick={() => input.current?.click()}>Attach</Button>
    </>
  );
}

export function Attachments({ issue: { id: issueId } }: { issue: Issue }) {
  const { call, can } = useBoard();
  const files = useBoardCall('attachment.list', { issueId }, ['issue.attachment'], issueId).data ?? [];
  const [doomed, setDoomed] = useState<IssueAttachment>();
  async function download({ id, originalFilename }: IssueAttachment) {
    const { contentBase64 } = await call('attachment.read', { id });
    save(new Blob([fromBase64(contentBase64)], { type: 'application/octet-stream' }), originalFilename);
  }
  return files.length > 0 && (
    <section aria-label="Attachments">
      <h3>Attachments</h3>
      <ul className="issue-rows card">
        {files.map((file) => (
          <li key={file.id} className="row">
            <span className="clip grow">{visible(file.originalFilename)}</span>
            <span className="identifier">{formatBytes(file.byteSize)}</span>
            <Button kind="quiet" icon={Download} title="Download" onClick={() => download(file)} />
            {can('attachment.remove') && <Button kind="quiet" icon={Trash2} title="Delete" onClick={() => setDoomed(file)} />}
          </li>
        ))}
      </ul>
      {doomed && (
        <Dialog title={`Delete ${visible(doomed.originalFilename)}?`} action="Delete" onSubmit={() => call('attachment.remove', { id: doomed.id })} onClose={() => setDoomed(undefined)}>
          <p>This cannot be undone.</p>
        </Dialog>
      )}
    </section>
  );
}
