// A list beside the open conversation; where there is no room for both, one at a time.
import { ArrowLeft, MessagesSquare } from 'lucide-react';
import type { ReactNode } from 'react';
import { Note } from '../../ui/Note.tsx';
import { Conversation } from './Conversation.tsx';
import './mail.css';

export function Panes({ top, open, back, children }: { top: ReactNode; open?: string; back: string; children: ReactNode }) {
  return (
    <div className="mail-panes" data-open={open ? true : undefined}>
      <div className="mail-side">{top}<div className="mail-list">{children}</div></div>
      <section className="mail-conversation" aria-label="Conversation">
        {open
          ? <Conversation id={open} back={<a className="button quiet mail-back" href={back} aria-label="Back to the list"><ArrowLeft /></a>} />
          : <Note icon={MessagesSquare} title="No conversation is open"><p>A message to you counts as received once it is shown here.</p></Note>}
      </section>
    </div>
  );
}
