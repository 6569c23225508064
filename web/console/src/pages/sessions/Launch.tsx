// The dialog that starts a session.
import type { RunParams } from '@berth/sdk';
import { berth } from '../../lib/berth.ts';
import { closeModal, modal } from '../../lib/modal.ts';
import { useCall } from '../../lib/query.ts';
import { go } from '../../lib/router.ts';
import { useSessions } from '../../lib/sessions.ts';
import { joinWords, splitWords } from '../../lib/words.ts';
import { Dialog, Field } from '../../ui/Dialog.tsx';

export const openLaunch = (): void => modal.set(<Launch />);

const maxSuggestions = 20;
const verbatim = { autoCapitalize: 'off', autoCorrect: 'off', autoComplete: 'off', spellCheck: false };

async function launch(form: FormData): Promise<void> {
  const text = (name: string) => (form.get(name) as string).trim();
  const params: RunParams = {
    command: splitWords(text('command')), name: text('name'), cwd: text('cwd'), prompt: text('prompt'),
    worktree: form.has('worktree'), sandbox: form.has('sandbox') ? {} : undefined,
  };
  if (params.cwd && !params.cwd.startsWith('/')) throw new Error('Give the folder’s whole path, starting with /.');
  const session = await berth.call('session.run', params);
  if (form.has('open')) go('session', session.id);
}

function Launch() {
  const recent = (useSessions().data ?? []).toReversed();
  const projects = useCall('project.list', {}).data ?? [];
  const folders = [...projects.map(({ dir }) => dir), ...recent.filter((one) => !one.worktree && !one.sandbox).map(({ cwd }) => cwd)];
  return (
    <Dialog title="New session" action="Start" onSubmit={launch} onClose={closeModal}>
      <Field label="Command" hint="Quotes work as in a shell, but nothing is expanded. With none, it runs your shell.">
        <input name="command" list="commands" placeholder="claude" {...verbatim} />
      </Field>
      <Suggestions id="commands" values={['claude', 'codex', ...recent.map(({ command }) => joinWords(command))]} />
      <div className="launch-place">
        <Field label="Folder"><input name="cwd" list="folders" placeholder="Your home folder" {...verbatim} /></Field>
        <Field label="Name"><input name="name" placeholder="Made up for you" {...verbatim} /></Field>
      </div>
      <Suggestions id="folders" values={folders} />
      <Field label="Prompt" hint="For an agent: submitted once it is ready."><textarea name="prompt" rows={3} /></Field>
      <Option name="worktree" label="Worktree" hint="its own branch and checkout" />
      <Option name="sandbox" label="Sandbox" hint="confined to its folder" />
      <Option name="open" label="Open it" hint="go to its terminal" />
    </Dialog>
  );
}

function Suggestions({ id, values }: { id: string; values: string[] }) {
  return <datalist id={id}>{[...new Set(values)].slice(0, maxSuggestions).map((value) => <option key={value} value={value} />)}</datalist>;
}

function Option({ name, label, hint }: { name: string; label: string; hint: string }) {
  return <label className="launch-option row"><input type="checkbox" name={name} />{label}<span className="muted">{hint}</span></label>;
}
