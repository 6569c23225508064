import { useEffect, useId, useRef, useState, type ReactNode } from 'react';
import { explain } from '../lib/errors.ts';
import { Button } from './Button.tsx';

/** What onSubmit gives to keep its dialog open. */
export const stayOpen = Symbol('stay open');

interface Props {
  title: string;
  /** The label of the button that submits. */
  action?: string;
  /** The dialog closes when this succeeds, and otherwise shows why and keeps what was typed. */
  onSubmit?: (form: FormData) => unknown;
  onClose: () => void;
  children: ReactNode;
}

/** A modal form, open for as long as it is rendered. */
export function Dialog({ title, action, onSubmit, onClose, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  const [busy, setBusy] = useState(false);
  const [problem, setProblem] = useState('');
  useEffect(() => dialog.current?.showModal(), []);

  async function submit(form: HTMLFormElement) {
    if (busy) return;
    setBusy(true);
    try {
      if ((await onSubmit?.(new FormData(form))) === stayOpen) setProblem('');
      else dialog.current?.close();
    } catch (error) {
      setProblem(explain(error));
    }
    setBusy(false);
  }

  return (
    <dialog ref={dialog} aria-labelledby={heading} onClose={onClose}>
      <form className="stack" onSubmit={(event) => { event.preventDefault(); void submit(event.currentTarget); }}
        onKeyDown={(event) => event.key === 'Enter' && (event.ctrlKey || event.metaKey) && action && event.currentTarget.requestSubmit()}>
        <h1 id={heading} className="prose">{title}</h1>
        {children}
        {problem && <p className="problem" role="alert">{problem}</p>}
        <footer>
          <Button onClick={() => dialog.current?.close()}>{action ? 'Cancel' : 'Close'}</Button>
          {action && <Button type="submit" kind="primary" disabled={busy}>{action}</Button>}
        </footer>
      </form>
    </dialog>
  );
}

export function Field({ label, hint, children }: { label: string; hint?: string; children: ReactNode }) {
  return <label className="field">{label}{children}{hint && <small>{hint}</small>}</label>;
}

/** What a field holds, without the space around it. */
export const textOf = (form: FormData, name: string): string => ((form.get(name) as string | null) ?? '').trim();
