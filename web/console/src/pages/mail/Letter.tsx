// One message in a conversation, with its states and what can be done about them.
import type { Chain, Message } from '@berth/sdk';
import { ArrowRight, FileText, Quote } from 'lucide-react';
import { useEffect, useRef } from 'react';
import { berth } from '../../lib/berth.ts';
import { explain } from '../../lib/errors.ts';
import { href } from '../../lib/router.ts';
import { Age } from '../../ui/Age.tsx';
import { Badge } from '../../ui/Badge.tsx';
import { Button } from '../../ui/Button.tsx';
import { toast } from '../../ui/toast.tsx';
import { asParent } from './Compose.tsx';
import type { Parent } from './drafts.ts';
import { owner, postmaster, States, who, whyNoReply } from './states.tsx';

/** Marks a message to the owner as received once its text is on the screen, in a tab that is showing. */
function useReceipt({ id, toId, fromId, status }: Message, chain: Chain) {
  const text = useRef<HTMLDivElement>(null);
  const parked = chain.state === 'paused' && fromId !== postmaster;
  const due = toId === owner && (status === 'unknown' || (status === 'pending' && !parked));
  useEffect(() => {
    if (!due || !text.current) return;
    let inView = false;
    function check() {
      if (!inView || document.hidden) return;
      stop();
      berth.call('mail.inbox', { messageId: id })
        .then(() => berth.call('mail.ack', { ids: [id] }))
        .catch((error) => toast(`A message stays unread: ${explain(error)}`, 'bad'));
    }
    function stop() {
      observer.disconnect();
      document.removeEventListener('visibilitychange', check);
    }
    const observer = new IntersectionObserver((entries) => {
      inView = entries.at(-1)?.isIntersecting ?? false;
      check();
    });
    observer.observe(text.current);
    document.addEventListener('visibilitychange', check);
    return stop;
  }, [due, id]);
  return text;
}

const controls: { action: string; label: string; title: string; when: (message: Message) => boolean }[] = [
  { action: 'release', label: 'Release', title: 'Let this one through the pause', when: (m) => m.status === 'held' },
  { action: 'cancel', label: 'Cancel', title: 'Withdraw it before it is delivered', when: (m) => ['held', 'pending'].includes(m.status) },
  {
    action: 'recheck', label: 'Recheck', title: 'Search the recipient’s transcript for it',
    when: (m) => ['queued', 'uncertain'].includes(m.receipt) && m.status !== 'cancelled',
  },
  { action: 'resolve_accepted', label: 'Resolve as accepted', title: 'You believe that it arrived', when: (m) => m.status === 'unknown' },
  { action: 'resolve_closed', label: 'Resolve as closed', title: 'Give it up; it is not sent again', when: (m) => m.status === 'unknown' },
];

async function control(message: Message, action: string) {
  const after = await berth.call('mail.control', { action, id: message.id });
  if (action === 'cancel' && after.cancelled === 0 && after.message?.status !== 'cancelled') toast('Its machine will cancel it, unless it has been handed over by then.');
  if (action === 'recheck') toast(after.message?.receipt === 'received' ? 'It was received.' : 'There is still no evidence that it arrived.');
}

function Party({ id, name }: { id: string; name: string }) {
  return id.split('@')[0] === owner || id === postmaster ? <b>{who(name)}</b> : <a className="clip" href={href('session', id)}><b>{name}</b></a>;
}

/** Whether the sender wrote the subject. Otherwise it is the start of the text. */
const hasSubject = ({ subject, text }: Message) => !text.trim().replace(/\s+/g, ' ').startsWith(subject.replace(/…$/, ''));

export function Letter({ message, chain, onContinue }: { message: Message; chain: Chain; onContinue: (parent: Parent) => void }) {
  const text = useReceipt(message, chain);
  const parent = chain.state === 'open' ? asParent(message) : undefined;
  const reason = whyNoReply(message);
  return (
    <article className="mail-letter card" data-id={message.id} data-from={{ [owner]: 'owner', [postmaster]: 'berth' }[message.fromId]}>
      <header className="row">
        <Party id={message.fromId} name={message.from} />
        <ArrowRight aria-label="to" />
        <Party id={message.toId} name={message.to} />
        <span className="muted grow">{message.fromId === postmaster ? 'notice' : message.kind}</span>
        {message.late && <Badge title="It came after the request had timed out.">late</Badge>}
        <span className="muted"><Age since={message.createdAt} /></span>
      </header>
      {hasSubject(message) && <h3 className="prose">{message.subject}</h3>}
      <div ref={text} className="prose">{message.expired ? <i className="muted">Its content was removed after the retention period.</i> : message.text}</div>
      {message.paths.map((path, i) => <p key={i} className="mail-attached"><FileText /><code className="prose">{path}</code></p>)}
      {message.references.map(({ sessionId, seq, text }, i) => (
        <p key={i} className="mail-attached">
          <Quote />
          <span className="prose"><a className="link" href={href('session', sessionId)}>{sessionId} #{seq}</a> {text}</span>
        </p>
      ))}
      {reason && <p className="muted">{reason}</p>}
      <footer className="mail-wrap">
        <States message={message} />
        {controls.filter(({ when }) => when(message)).map(({ action, label, title }) => (
          <Button key={action} kind={message.status === 'unknown' ? undefined : 'quiet'} title={title} onClick={() => control(message, action)}>
            {label}
          </Button>
        ))}
        {parent && <Button kind="quiet" onClick={() => onContinue(parent)}>{parent.reply ? 'Reply' : 'Follow up'}</Button>}
      </footer>
    </article>
  );
}
