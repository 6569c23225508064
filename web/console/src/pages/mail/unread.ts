// How many messages wait for the owner, kept current for the whole page.
import type { Event, Message } from '@berth/sdk';
import { berth } from '../../lib/berth.ts';
import { can, me } from '../../lib/me.ts';
import { Query } from '../../lib/query.ts';
import { useStore } from '../../lib/store.ts';

/** Whether an event can change the owner's inbox. Mail between sessions cannot. */
export const touchesInbox = (event: Event): boolean =>
  event.type === 'mail.chain' || (event.type.startsWith('mail.') && (event.data as Partial<Message>).to === 'owner');

const unread = new Query((signal) => berth.call('mail.unread', {}, { signal }), touchesInbox);
const waiting = me.subscribe(() => {
  if (!can('mail.unread')) return; // members have no mail
  waiting();
  unread.start();
});

export const useUnread = (): number => useStore(unread).data?.count ?? 0;
