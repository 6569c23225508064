// A chain as a conversation, oldest message first.
import type { Chain, Event, MailEvent, Message } from '@berth/sdk';
import { Ban, Pause, Play } from 'lucide-react';
import { useLayoutEffect, useRef, useState, type ReactNode } from 'react';
import { berth } from '../../lib/berth.ts';
import { usePaged } from '../../lib/paged.ts';
import { useLoad } from '../../lib/query.ts';
import { Badge } from '../../ui/Badge.tsx';
import { Button } from '../../ui/Button.tsx';
import { Dialog } from '../../ui/Dialog.tsx';
import { Await } from '../../ui/Note.tsx';
import { Composer } from './Compose.tsx';
import { editDraft, type Parent } from './drafts.ts';
import { Letter } from './Letter.tsx';
import { whyStopped } from './states.tsx';

/** Shows the chain with an id, or that of a message, which is then brought into view. */
export function Conversation({ id, back }: { id: string; back: ReactNode }) {
  const found = useLoad(['message', id], (signal) => berth.call('mail.show', { messageId: id.replace(/^c-/, '') }, { signal }));
  if (!found.data) return <><header className="row mail-bare">{back}</header><Await of={found} what="the conversation">{() => null}</Await></>;
  return <Thread key={id} chainId={found.data.chainId} focus={id.startsWith('c-') ? undefined : found.data.id} back={back} />;
}

function Thread({ chainId, focus, back }: { chainId: string; focus?: string; back: ReactNode }) {
  const stale = ({ type, data }: Event) =>
    type.startsWith('mail.') && (type === 'mail.chain' ? (data as Chain).id : (data as Partial<MailEvent>).chainId) === chainId;
  const pages = usePaged(['chain', chainId], (cursor, signal) => berth.call('mail.list', { chainId, cursor }, { signal }), stale);
  // The first message and the one asked for are shown even while the pages have not reached them.
  const pinned = useLoad(['pinned', chainId, focus], (signal) => Promise.all(
    [...new Set([chainId.slice('c-'.length), focus ?? []].flat())].map((messageId) => berth.call('mail.show', { messageId }, { signal })),
  ), stale);
  return (
    <Await of={pages} what="the conversation">{(loaded) => (
      <Await of={pinned} what="the conversation">{(pins) => {
        const chain = loaded[0]?.chains[0];
        const recent = loaded.flatMap((page) => page.messages).reverse();
        const early = pins.filter((pin) => !recent.some((message) => message.id === pin.id));
        return chain && (
          <>
            <Heading chain={chain} subject={pins[0]?.subject || 'Conversation'} back={back} />
            <Messages chain={chain} early={early} recent={recent} focus={focus} more={pages.more} />
          </>
        );
      }}</Await>
    )}</Await>
  );
}

function Heading({ chain, subject, back }: { chain: Chain; subject: string; back: ReactNode }) {
  const [closing, setClosing] = useState(false);
  const steer = (action: string) => berth.call('mail.control', { action, id: chain.id });
  return (
    <>
      <header className="row">
        {back}
        <h2 className="clip grow" title={subject}>{subject}</h2>
        {chain.state === 'open' && <Button kind="quiet" icon={Pause} onClick={() => steer('pause')}>Pause</Button>}
        {chain.state === 'paused' && <Button icon={Play} onClick={() => steer('resume')}>Resume</Button>}
        {chain.state !== 'closed' && <Button kind="quiet" icon={Ban} onClick={() => setClosing(true)}>Close</Button>}
      </header>
      {chain.state !== 'open' && <p className="mail-banner" data-tone="plain"><Badge>{chain.state}</Badge>{whyStopped(chain)}</p>}
      {closing && (
        <Dialog title="Close this conversation?" action="Close for good" onSubmit={() => steer('close')} onClose={() => setClosing(false)}>
          <p>Its undelivered mail is cancelled, its requests stop waiting, and it takes no more messages. It cannot be opened again.</p>
        </Dialog>
      )}
    </>
  );
}

interface MessagesProps {
  chain: Chain;
  early: Message[];
  recent: Message[];
  focus?: string;
  more?: () => void;
}

function Messages({ chain, early, recent, focus, more }: MessagesProps) {
  const scroller = useRef<HTMLDivElement>(null);
  const box = useRef<HTMLTextAreaElement>(null);
  const atEnd = useRef(!focus);
  const newest = recent.at(-1)?.id;
  function measure() {
    const view = scroller.current;
    if (view) atEnd.current = view.scrollHeight - view.scrollTop - view.clientHeight < 40;
  }
  useLayoutEffect(() => {
    if (atEnd.current) scroller.current?.scrollTo(0, scroller.current.scrollHeight);
  }, [newest]);
  useLayoutEffect(() => {
    if (focus) scroller.current?.querySelector(`[data-id="${focus}"]`)?.scrollIntoView({ block: 'nearest' });
    measure();
  }, [focus]);

  function onContinue(parent: Parent) {
    editDraft(chain.id, { parent });
    box.current?.focus();
  }
  const letter = (message: Message) => <Letter key={message.id} message={message} chain={chain} onContinue={onContinue} />;
  return (
    <>
      <div ref={scroller} className="mail-thread" onScroll={measure}>
        {early.map(letter)}
        {more && <Button onClick={more}>Show earlier messages</Button>}
        {recent.map(letter)}
      </div>
      <Composer ref={box} chain={chain} messages={[...early, ...recent]} />
    </>
  );
}
