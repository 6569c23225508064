// Writing mail: the dialog that begins a conversation, and the box that continues one.
import type { Chain, Message } from '@berth/sdk';
import { Send } from 'lucide-react';
import { useState, type KeyboardEvent, type Ref } from 'react';
import { connection } from '../../lib/berth.ts';
import { explain } from '../../lib/errors.ts';
import { label, useSessions } from '../../lib/sessions.ts';
import { useStore } from '../../lib/store.ts';
import { Button } from '../../ui/Button.tsx';
import { Dialog, Field } from '../../ui/Dialog.tsx';
import { editDraft, sendDraft, useDraft, useSending, type Parent } from './drafts.ts';
import { owner, postmaster } from './states.tsx';

/** The draft of a message that begins a conversation. A chain's draft is under the chain's id. */
export const fresh = 'new';

const waitingWords = 'It will be sent when the connection is back.';

/** How the owner can continue from a message, if it can. */
export function asParent(message: Message): Parent | undefined {
  const { id, kind, status, from, fromId, to, toId } = message;
  if (status !== 'accepted' || fromId === postmaster) return undefined;
  if (toId === owner) return { id, reply: kind === 'request', to: from, toId: fromId };
  return fromId === owner ? { id, reply: false, to, toId } : undefined;
}

function submitOnControlEnter(event: KeyboardEvent<HTMLTextAreaElement>) {
  if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) event.currentTarget.form?.querySelector<HTMLElement>('[type=submit]')?.click();
}

function AskForReply({ checked, onChange }: { checked: boolean; onChange: (checked: boolean) => void }) {
  return <label className="row"><input type="checkbox" checked={checked} onChange={(event) => onChange(event.target.checked)} />Ask for a reply</label>;
}

export function ComposeDialog({ onSent, onClose }: { onSent: (chain: string) => void; onClose: () => void }) {
  const draft = useDraft(fresh);
  const all = useSessions().data ?? [];
  const reachable = all.filter(({ status }) => status === 'running' || status === 'unknown').map(({ id }) => id);
  const [chosenBefore] = useState(draft.targets); // they come first, and stay in place when they are unticked
  const choices = [...new Set([...chosenBefore, ...reachable, ...draft.targets])];
  const sending = useSending(fresh);
  const online = useStore(connection) === 'open';
  const edit = editDraft.bind(null, fresh);
  const toggle = (id: string) => edit({ targets: choices.filter((one) => draft.targets.includes(one) !== (one === id)) });
  async function send() {
    if (draft.targets.length === 0) throw new Error('Choose a session to write to.');
    onSent((await sendDraft(fresh)).chainId);
  }
  return (
    <Dialog title="New message" action="Send" onSubmit={send} onClose={onClose}>
      <div className="field" role="group" aria-label="To">
        To
        <div className="mail-wrap mail-targets">
          {choices.map((id) => {
            const session = all.find((one) => one.id === id);
            return (
              <label key={id} className="row">
                <input type="checkbox" checked={draft.targets.includes(id)} onChange={() => toggle(id)} />
                <span className="clip">{session ? label(session) : id.slice(0, 8)}</span>
              </label>
            );
          })}
          {choices.length === 0 && <small>No session is running.</small>}
        </div>
      </div>
      <Field label="Subject">
        <input value={draft.subject} placeholder="Optional" onChange={(event) => edit({ subject: event.target.value })} />
      </Field>
      <Field label="Message">
        <textarea rows={6} required value={draft.text} onChange={(event) => edit({ text: event.target.value })} />
      </Field>
      <Field label="Paths" hint="Files to point at, one a line. berth does not open them.">
        <textarea rows={1} className="mono" value={draft.paths} onChange={(event) => edit({ paths: event.target.value })} />
      </Field>
      <AskForReply checked={draft.request} onChange={(request) => edit({ request })} />
      {sending && !online && <p className="muted">{waitingWords}</p>}
    </Dialog>
  );
}

/** Answers the oldest open request to the owner, or else follows the newest message that can be followed. */
export function Composer({ chain, messages, ref }: { chain: Chain; messages: Message[]; ref: Ref<HTMLTextAreaElement> }) {
  const draft = useDraft(chain.id);
  const online = useStore(connection) === 'open';
  const sending = useSending(chain.id);
  const [problem, setProblem] = useState('');
  const repliedTo = new Set(messages.filter((one) => one.kind === 'reply' && one.status !== 'cancelled').map((one) => one.parentId));
  const asked = messages.find((one) => asParent(one)?.reply && !repliedTo.has(one.id)) ?? messages.findLast(asParent);
  const parent = draft.parent ?? (asked && asParent(asked));
  if (chain.state !== 'open' && !draft.text) return null;
  if (!parent) {
    const involved = messages.some((one) => one.fromId === owner || (one.toId === owner && one.fromId !== postmaster));
    return (
      <p className="mail-composer muted">
        {involved ? 'You can continue once a message has been handed over.' : 'This is between sessions. To write to one, begin a new message.'}
      </p>
    );
  }

  const send = async () => setProblem(await sendDraft(chain.id).then(() => '', explain));
  const purpose = `${parent.reply ? 'Reply to' : 'Follow up with'} ${parent.to}`;
  return (
    <form className="mail-composer" onSubmit={(event) => { event.preventDefault(); void send(); }}>
      {/* Typing fixes the parent, so that new mail cannot redirect a draft. */}
      <textarea ref={ref} rows={2} aria-label={purpose} placeholder={`${purpose}…`} readOnly={sending} value={draft.text}
        onChange={({ target: { value } }) => editDraft(chain.id, { text: value, parent: value ? parent : undefined })}
        onKeyDown={submitOnControlEnter} />
      {problem && <p className="problem" role="alert">{problem}</p>}
      <div className="row">
        <span className="grow clip muted">{sending && !online ? waitingWords : draft.text && purpose}</span>
        {!parent.reply && <AskForReply checked={draft.request} onChange={(request) => editDraft(chain.id, { request })} />}
        <Button type="submit" kind="primary" icon={Send} title="Ctrl+Enter" disabled={sending || !draft.text.trim()}>Send</Button>
      </div>
    </form>
  );
}
