import { X } from 'lucide-react';
import { Store, useStore } from '../lib/store.ts';
import type { Tone } from './Badge.tsx';

interface Options {
  /** A toast replaces one with the same key, which by default is its text. */
  key?: string;
  /** How long it stays. */
  ms?: number;
  action?: { label: string; run: () => void };
}

type Toast = Options & { text: string; tone: Tone };

const shown = new Store<Toast[]>([]);
const dismiss = (gone: Toast) => shown.set(shown.get().filter((other) => other !== gone));

/** Says how something went. A failure stays until it is dismissed. */
export function toast(text: string, tone: Tone = 'good', { key = text, ms = tone === 'bad' ? undefined : 4000, action }: Options = {}): void {
  const next = { text, tone, key, action };
  shown.set([...shown.get().filter((other) => other.key !== key).slice(-3), next]);
  if (ms) setTimeout(() => dismiss(next), ms);
}

export function Toasts() {
  return (
    <div className="toasts" role="status">
      {useStore(shown).map((one) => (
        <div key={one.key} className="card row" data-tone={one.tone}>
          <span className="grow">{one.text}</span>
          {one.action && <button className="button" onClick={() => { dismiss(one); one.action?.run(); }}>{one.action.label}</button>}
          <button className="button quiet" aria-label="Dismiss" onClick={() => dismiss(one)}><X /></button>
        </div>
      ))}
    </div>
  );
}
