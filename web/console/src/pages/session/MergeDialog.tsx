// Merges a session's branch, and tells what came of it.
import { KernelError, type Merge, type Session } from '@berth/sdk';
import { useState } from 'react';
import { berth } from '../../lib/berth.ts';
import { Dialog, Field, textOf } from '../../ui/Dialog.tsx';
import { visible } from '../../ui/Patch.tsx';
import { toast } from '../../ui/toast.tsx';

function outcome({ how, branch, into, commits, uncommitted = [] }: Merge): string {
  if (how === 'up-to-date') return `${into} has all of ${branch} already.`;
  const done = `${how === 'squash' ? 'Squashed' : 'Merged'} ${commits} ${commits === 1 ? 'commit' : 'commits'} into ${into}.`;
  if (uncommitted.length === 0) return done;
  const more = uncommitted.length > 3 ? ` and ${uncommitted.length - 3} more` : '';
  return `${done} Not committed, and so not merged: ${uncommitted.slice(0, 3).join(', ')}${more}.`;
}

export function MergeDialog({ session, onClose }: { session: Session; onClose: () => void }) {
  const [conflicts, setConflicts] = useState<string[]>([]);
  const [into, setInto] = useState('');
  const target = into.trim() || session.base;

  async function merge(form: FormData) {
    setConflicts([]);
    const message = textOf(form, 'message');
    try {
      toast(outcome(await berth.call('worktree.merge', { session: session.id, squash: form.has('squash'), into: into.trim(), message })));
    } catch (error) {
      if (!(error instanceof KernelError) || error.wireCode !== 'merge_conflict') throw error;
      setConflicts((error.details as { files?: string[] } | undefined)?.files ?? []);
      const remedy = `Ask the agent to merge ${target} into its branch and resolve them, then try again.`;
      throw new Error(`The branches conflict, so nothing was merged. ${remedy}`, { cause: error });
    }
  }

  return (
    <Dialog title={`Merge ${session.branch} into ${target}`} action="Merge" onSubmit={merge} onClose={onClose}>
      <p className="muted">This takes the branch’s commits. What is not committed stays in the worktree.</p>
      <label className="row"><input type="checkbox" name="squash" />Squash into one commit</label>
      <Field label="Commit message"><textarea name="message" rows={2} placeholder="Optional" /></Field>
      <Field label="Into branch"><input value={into} placeholder={session.base} onChange={(event) => setInto(event.target.value)} /></Field>
      {conflicts.length > 0 && (
        <ul className="session-files card mono" aria-label="Conflicts">{conflicts.map((path) => <li key={path} className="prose">{visible(path)}</li>)}</ul>
      )}
    </Dialog>
  );
}
