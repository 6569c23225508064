import { SendHorizontal } from 'lucide-react';
import { useRef, useState, type ReactNode } from 'react';
import { Button } from '../ui/Button.tsx';

/** A box for text that Enter sends. Text that could not be sent stays. */
export function Composer({ name, send, children }: { name: string; send: (text: string) => Promise<unknown>; children?: ReactNode }) {
  const [text, setText] = useState('');
  const row = useRef<HTMLDivElement>(null);
  async function submit() {
    await send(text);
    setText((now) => (now.startsWith(text) ? now.slice(text.length) : now));
  }
  return (
    <div ref={row} className="term-composer row">
      <textarea className="grow" rows={1} aria-label={name} placeholder={name} value={text} onChange={(event) => setText(event.target.value)}
        onKeyDown={(event) => {
          if (event.key !== 'Enter' || event.shiftKey || event.nativeEvent.isComposing) return;
          event.preventDefault();
          row.current?.querySelector('button')?.click(); // which is disabled while it sends
        }} />
      <Button kind="primary" icon={SendHorizontal} title="Send" onClick={submit} />
      {children}
    </div>
  );
}
