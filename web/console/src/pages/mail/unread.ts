// How many messages wait for the owner, kept current for the whole page.
import type { Event, MailEvent } from '@berth/sdk';
import { berth } from '../../lib/berth.ts';
import { Query } from '../../lib/query.ts';
import { useStore } from '../../lib/store.ts';

/** Whether an event can change the owner's inbox. Mail between sessions cannot. */
export const touchesInbox = (event: Event): boolean =>
  event.type === 'mail.chain' || (event.type.startsWith('mail.') && (event.data as Partial<MailEvent>).to === 'owner');

const unread = new Query((signal) => berth.call('mail.unread', {}, { signal }), touchesInbox);
unread.start();

export const useUnread = (): number => useStore(unread).data?.count ?? 0;
