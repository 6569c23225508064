// Every session, kept current for the whole page.
import type { Session } from '@berth/sdk';
import { berth } from './berth.ts';
import { Query, type Live } from './query.ts';
import { useStore } from './store.ts';

let known = new Map<string, Session>();

/** A session that has not changed stays the same object, so what shows it need not render again. */
async function load(signal: AbortSignal): Promise<Session[]> {
  const all = (await berth.call('session.list', { all: true }, { signal })).map((now) => {
    const before = known.get(now.id);
    return before && JSON.stringify(before) === JSON.stringify(now) ? before : now;
  });
  known = new Map(all.map((session) => [session.id, session]));
  return all;
}

export const sessions = new Query(load, ['session.', 'agent.', 'worktree.']);
sessions.start();

export const useSessions = (): Live<Session[]> => ({ ...useStore(sessions), reload: sessions.reload });

export const label = (session: Session): string => session.name || session.id.slice(0, 8);
