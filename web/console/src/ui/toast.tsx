import { X } from 'lucide-react';
import { Store, useStore } from '../lib/store.ts';

interface Toast {
  text: string;
  tone: 'good' | 'bad';
}

const shown = new Store<Toast[]>([]);
const dismiss = (gone: Toast) => shown.set(shown.get().filter((other) => other !== gone));

/** Says how something went. A failure stays until it is dismissed. */
export function toast(text: string, tone: Toast['tone'] = 'good'): void {
  const next = { text, tone };
  shown.set([...shown.get().filter((other) => other.text !== text).slice(-3), next]);
  if (tone === 'good') setTimeout(() => dismiss(next), 4000);
}

export function Toasts() {
  return (
    <div className="toasts" role="status">
      {useStore(shown).map((one) => (
        <div key={one.text} className="card row" data-tone={one.tone}>
          <span className="grow">{one.text}</span>
          <button className="button quiet" aria-label="Dismiss" onClick={() => dismiss(one)}><X /></button>
        </div>
      ))}
    </div>
  );
}
