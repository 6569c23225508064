import { CircleAlert, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { explain } from '../lib/errors.ts';
import type { Live } from '../lib/query.ts';
import type { Tone } from './Badge.tsx';
import { Button } from './Button.tsx';

/** Stands where content would: why there is none, and what to do about it. */
export function Note({ icon: Icon, title, tone = 'plain', children }: { icon: LucideIcon; title: string; tone?: Tone; children?: ReactNode }) {
  return (
    <div className="note" data-tone={tone}>
      <Icon />
      <h2>{title}</h2>
      {children}
    </div>
  );
}

/** Shows an answer, or that it is on its way, or why it failed. */
export function Await<T>({ of, what, children }: { of: Live<T>; what: string; children: (data: T) => ReactNode }) {
  if (of.data !== undefined) return children(of.data);
  if (of.error === undefined) return <div className="note loading">Loading {what}…</div>;
  return (
    <Note icon={CircleAlert} tone="bad" title={`Cannot show ${what}`}>
      <p role="alert">{explain(of.error)}</p>
      <Button onClick={of.reload}>Try again</Button>
    </Note>
  );
}
