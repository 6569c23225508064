import { useState, type ReactNode } from 'react';
import { explain } from '../../lib/errors.ts';
import { Button } from '../../ui/Button.tsx';

/** What has been typed and not sent, by each writer's name. It outlasts a visit to another tab or page. */
const drafts = new Map<string, string>();

interface Props {
  name: string;
  label: string;
  action: string;
  initial?: string;
  /** The text is kept if this fails. */
  onSubmit: (text: string) => Promise<unknown>;
  /** Called after it is sent or cancelled. Without it, the writer stays for the next text. */
  onClose?: () => void;
  children?: ReactNode;
}

/** A field for Markdown. */
export function Writer({ name, label, action, initial = '', onSubmit, onClose, children }: Props) {
  const [text, setText] = useState(drafts.get(name) ?? initial);
  const [busy, setBusy] = useState(false);
  const [problem, setProblem] = useState('');
  const ready = !busy && text.trim() !== '';
  function close() {
    drafts.delete(name);
    setText('');
    setProblem('');
    onClose?.();
  }
  function submit() {
    if (!ready) return;
    setBusy(true);
    onSubmit(text).then(close, (error) => setProblem(explain(error))).finally(() => setBusy(false));
  }
  return (
    <div className="writer card">
      <textarea aria-label={label} placeholder={label} value={text} readOnly={busy} autoFocus={onClose !== undefined}
        onChange={({ target: { value } }) => { drafts.set(name, value); setText(value); }}
        onKeyDown={(event) => event.key === 'Enter' && (event.ctrlKey || event.metaKey) && submit()} />
      {problem && <p className="problem" role="alert">{problem}</p>}
      <footer className="row">
        <span className="muted grow">{children}</span>
        {onClose && <Button onClick={close}>Cancel</Button>}
        <Button kind="primary" disabled={!ready} onClick={submit}>{action}</Button>
      </footer>
    </div>
  );
}
