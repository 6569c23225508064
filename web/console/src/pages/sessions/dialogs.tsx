// What is asked before a session is prompted, stopped, restarted or removed.
import { KernelError, type Session } from '@berth/sdk';
import { useState } from 'react';
import { berth } from '../../lib/berth.ts';
import { closeModal } from '../../lib/modal.ts';
import { label } from '../../lib/sessions.ts';
import { Dialog, Field } from '../../ui/Dialog.tsx';
import { toast } from '../../ui/toast.tsx';

export function Prompt({ session }: { session: Session }) {
  const [text, setText] = useState('');
  async function send() {
    await berth.call('agent.prompt', { session: session.id, text });
    toast(`The prompt is queued for ${label(session)}.`);
  }
  return (
    <Dialog title={`Prompt ${label(session)}`} action="Send" onSubmit={send} onClose={closeModal}>
      <Field label="Prompt" hint="It is submitted as soon as the agent can take it. Ctrl-Enter sends.">
        <textarea rows={6} required value={text} onChange={(event) => setText(event.target.value)} />
      </Field>
    </Dialog>
  );
}

export function Interrupt({ session, action }: { session: Session; action: 'Stop' | 'Restart' }) {
  const submit = () => berth.call(action === 'Stop' ? 'session.stop' : 'session.restart', { session: session.id });
  return (
    <Dialog title={`${action} ${label(session)}?`} action={action} onSubmit={submit} onClose={closeModal}>
      <p className="muted">
        This ends its program and all that it started{action === 'Restart' && ', then runs the command again'}. Its output and files stay.
      </p>
    </Dialog>
  );
}

export function Remove({ session }: { session: Session }) {
  const [unmerged, setUnmerged] = useState(false);
  async function remove(form: FormData) {
    try {
      await berth.call('session.remove', { session: session.id, force: form.has('force') });
    } catch (error) {
      if (error instanceof KernelError && error.wireCode === 'unmerged_work') setUnmerged(true);
      throw error;
    }
  }
  return (
    <Dialog title={`Remove ${label(session)}?`} action="Remove" onSubmit={remove} onClose={closeModal}>
      <p className="muted">This deletes the session and its output{session.worktree && ', its worktree and its branch'}.</p>
      {unmerged && <label className="row"><input type="checkbox" name="force" required />Discard its unmerged work for good</label>}
    </Dialog>
  );
}
