// The lists beside a conversation. To be listed does not make a message read.
import type { ChainSummary, Message } from '@berth/sdk';
import { Inbox, MessagesSquare } from 'lucide-react';
import type { ReactNode } from 'react';
import { berth } from '../../lib/berth.ts';
import { usePaged } from '../../lib/paged.ts';
import { useCall } from '../../lib/query.ts';
import { Age } from '../../ui/Age.tsx';
import { Badge } from '../../ui/Badge.tsx';
import { Button } from '../../ui/Button.tsx';
import { Await, Note } from '../../ui/Note.tsx';
import { postmaster, who } from './states.tsx';
import { touchesInbox } from './unread.ts';

/** The id that is open, and the address of each. */
export interface Choice {
  open?: string;
  link: (id: string) => string;
}

interface RowProps extends Choice {
  id: string;
  people: string;
  subject: string;
  time: string;
  unread: boolean;
  preview?: string;
  children: ReactNode;
}

function Row({ id, open, link, people, subject, time, unread, preview, children }: RowProps) {
  return (
    <a className="mail-row" href={link(id)} aria-current={id === open || undefined} data-unread={unread || undefined}>
      <span className="row muted"><span className="clip grow">{people}</span><Age since={time} /></span>
      <span className="clip subject">{subject || 'Content removed'}</span>
      {preview && <span className="clip muted">{preview}</span>}
      <span className="mail-wrap">{children}</span>
    </a>
  );
}

function ChainRow({ chain, ...choice }: Choice & { chain: ChainSummary }) {
  const { last, messages, more, state, unread, unknown, waiting } = chain;
  const people = chain.parties.map(who).join(', ') + (messages > 1 ? ` · ${messages}${more ? '+' : ''}` : '');
  return (
    <Row {...choice} id={chain.id} people={people} subject={chain.subject} time={last.createdAt} unread={unread > 0}
      preview={last.text === chain.subject ? undefined : `${who(last.from)}: ${last.text}`}>
      {unread > 0 && <Badge tone="accent">{unread} unread</Badge>}
      {unknown > 0 && <Badge tone="attention">{unknown} to resolve</Badge>}
      {waiting > 0 && <Badge tone="info">awaiting reply</Badge>}
      {last.status === 'failed' && <Badge tone="bad">failed</Badge>}
      {state !== 'open' && <Badge tone={chain.stoppedBy === postmaster ? 'attention' : 'plain'}>{state}</Badge>}
    </Row>
  );
}

export function ChainList({ session, ...choice }: Choice & { session?: string }) {
  const pages = usePaged(['chains', session], (cursor, signal) => berth.call('mail.chains', { session, cursor }, { signal }), ['mail.']);
  return (
    <Await of={pages} what="the conversations">{(loaded) => {
      const chains = loaded.flatMap((page) => page.chains);
      if (chains.length === 0) {
        return (
          <Note icon={MessagesSquare} title="No conversations yet">
            <p>Sessions write to each other, and to you, with <code>berth send</code> and <code>berth ask</code>.</p>
          </Note>
        );
      }
      return (
        <>
          {chains.map((chain) => <ChainRow key={chain.id} chain={chain} {...choice} />)}
          {pages.more && <Button onClick={pages.more}>Show older</Button>}
        </>
      );
    }}</Await>
  );
}

/** The mail to the owner. Unread messages are listed even while the pages have not reached them. */
export function InboxList(choice: Choice) {
  const pages = usePaged('inbox', (cursor, signal) => berth.call('mail.list', { inbound: true, cursor }, { signal }), touchesInbox);
  const unread = useCall('mail.unread', { limit: 100 }, touchesInbox).data?.messages ?? [];
  return (
    <Await of={pages} what="your inbox">{(loaded) => {
      const recent = loaded.flatMap((page) => page.messages);
      const messages: Message[] = [...recent, ...unread.filter(({ id }) => pages.more && !recent.some((message) => message.id === id))];
      if (messages.length === 0) {
        return <Note icon={Inbox} title="Your inbox is empty"><p>A session writes to you with <code>berth send owner</code>.</p></Note>;
      }
      return (
        <>
          {messages.map(({ id, from, subject, createdAt, kind, status, replyStatus }) => (
            <Row key={id} {...choice} id={id} people={from} subject={subject} time={createdAt} unread={status === 'pending'}>
              {status === 'pending' ? <Badge tone="accent">unread</Badge> : status !== 'accepted' && <Badge>{status}</Badge>}
              {kind === 'request' && (replyStatus === 'waiting' ? <Badge tone="attention">awaiting reply</Badge> : <Badge>request</Badge>)}
            </Row>
          ))}
          {pages.more && <Button onClick={pages.more}>Show older</Button>}
        </>
      );
    }}</Await>
  );
}
