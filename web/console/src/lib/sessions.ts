// Every session, kept current for the whole page.
import type { Session } from '@berth/sdk';
import { berth } from './berth.ts';
import { Query, type Live } from './query.ts';
import { useStore } from './store.ts';

export const sessions = new Query(
  (signal) => berth.call('session.list', { all: true }, { signal }),
  ['session.', 'agent.', 'worktree.'],
);
sessions.start();

export const useSessions = (): Live<Session[]> => ({ ...useStore(sessions), reload: sessions.reload });

export const label = (session: Session): string => session.name || session.id.slice(0, 8);
