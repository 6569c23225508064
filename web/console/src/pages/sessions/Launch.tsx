// The dialog that starts a session.
import type { RunParams } from '@berth/sdk';
import { berth } from '../../lib/berth.ts';
import { closeModal, modal } from '../../lib/modal.ts';
import { useCall } from '../../lib/query.ts';
import { go } from '../../lib/router.ts';
import { label, useSessions } from '../../lib/sessions.ts';
import { joinWords, splitWords } from '../../lib/words.ts';
import { Dialog, Field, textOf } from '../../ui/Dialog.tsx';
import { toast } from '../../ui/toast.tsx';

export const openLaunch = (): void => modal.set(<Launch />);

const maxSuggestions = 20;
const verbatim = { autoCapitalize: 'off', autoCorrect: 'off', autoComplete: 'off', spellCheck: false };

async function launch(form: FormData): Promise<void> {
  const text = (name: string) => textOf(form, name);
  const params: RunParams = {
    command: splitWords(text('command')), name: text('name'), cwd: text('cwd'), prompt: text('prompt'),
    worktree: form.has('worktree'), sandbox: form.has('sandbox') ? {} : undefined,
  };
  if (params.cwd && !params.cwd.startsWith('/')) throw new Error('Give the folder’s whole path, starting with /.');
  const session = await berth.call('session.run', params);
  if (form.has('open')) go('session', session.id);
  else toast(`Started ${label(session)}.`);
}

function Launch() {
  const recent = (useSessions().data ?? []).toReversed();
  const projects = useCall('project.list', {}).data ?? [];
  const folders = [...projects.map(({ dir }) => dir), ...recent.filter((one) => !one.worktree && !one.sandbox).map(({ cwd }) => cwd)];
  return (
    <Dialog title="New session" action="Start" onSubmit={launch} onClose={closeModal}>
      <Field label="Command" hint="Such as claude or codex. Quotes work as in a shell, but nothing is expanded.">
        <input name="command" list="commands" placeholder="Your shell" {...verbatim} />
      </Field>
      <Suggestions id="commands" values={['claude', 'codex', ...recent.map(({ command }) => joinWords(command))]} />
      <div className="launch-place">
        <Field label="Folder"><input name="cwd" list="folders" placeholder="Your home folder" {...verbatim} /></Field>
        <Field label="Name"><input name="name" placeholder="Optional" {...verbatim} /></Field>
      </div>
      <Suggestions id="folders" values={folders} />
      <Field label="Prompt" hint="For an agent: submitted once it is ready."><textarea name="prompt" rows={3} /></Field>
      <div>
        <Option name="worktree" title="Worktree" hint="its own branch and checkout" />
        <Option name="sandbox" title="Sandbox" hint="confined to its folder" />
        <Option name="open" title="Open it" hint="go to its terminal" />
      </div>
    </Dialog>
  );
}

function Suggestions({ id, values }: { id: string; values: string[] }) {
  return <datalist id={id}>{[...new Set(values)].slice(0, maxSuggestions).map((value) => <option key={value} value={value} />)}</datalist>;
}

function Option({ name, title, hint }: { name: string; title: string; hint: string }) {
  return <label className="launch-option row"><input type="checkbox" name={name} />{title}<span className="muted">{hint}</span></label>;
}
