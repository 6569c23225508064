// The one call of Paperclip's HTTP API that a view may fetch: a file for an issue. The console carries it.
import { explain } from '../../console/src/lib/errors.ts';
import { toBase64 } from '../../sdk/src/bytes.ts';
import { callHost } from './bridge.ts';
import { limits } from './protocol.ts';

const attachments = /^\/api\/companies\/([\w-]+)\/issues\/([\w-]+)\/attachments$/;

export function carryUploads(): void {
  const direct = fetch;
  window.fetch = async (input, init) => {
    const [, companyId, issueId] = (typeof input === 'string' && attachments.exec(input)) || [];
    const file = init?.method?.toUpperCase() === 'POST' && init.body instanceof FormData && init.body.get('file');
    if (!companyId || !issueId || !(file instanceof File)) return direct(input, init);
    if (file.size > limits.upload) return Response.json({ error: `a view may attach a file of up to ${limits.upload >> 20} MiB` }, { status: 413 });
    const upload = { companyId, issueId, name: file.name, type: file.type, base64: toBase64(new Uint8Array(await file.arrayBuffer())) };
    return callHost('attach', upload, init?.signal ?? undefined).then(
      (attachment) => Response.json(attachment, { status: 201 }),
      (error: unknown) => Response.json({ error: explain(error) }, { status: 400 }),
    );
  };
}
