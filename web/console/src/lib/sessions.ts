// Every session, kept current for the whole page.
import type { Node, Session } from '@berth/sdk';
import { berth } from './berth.ts';
import { can, me } from './me.ts';
import { Query, type Live } from './query.ts';
import { Store, useStore } from './store.ts';

let known = new Map<string, Session>();

/** The other machines. */
export const nodes = new Store<Node[]>([]);

/** Their sessions, each with ID@NODE for its id, so that every call for it goes to its machine. */
async function loadRemote(signal: AbortSignal): Promise<Session[]> {
  const list = can('node.list') ? await berth.call('node.list', { sessions: true, all: true }, { signal }) : undefined;
  nodes.set(list?.nodes ?? []);
  return list?.sessions.map((session) => ({ ...session, id: `${session.id}@${session.node ?? ''}` })) ?? [];
}

/** A session that has not changed stays the same object, so what shows it need not render again. */
async function load(signal: AbortSignal): Promise<Session[]> {
  const all = (await Promise.all([loadRemote(signal), berth.call('session.list', { all: true }, { signal })])).flat().map((now) => {
    const before = known.get(now.id);
    return before && JSON.stringify(before) === JSON.stringify(now) ? before : now;
  });
  known = new Map(all.map((session) => [session.id, session]));
  return all;
}

export const sessions = new Query(load, ['session.', 'agent.', 'worktree.', 'node.']);
sessions.start();
me.subscribe(() => can('node.list') && sessions.reload());

export const useSessions = (): Live<Session[]> => ({ ...useStore(sessions), reload: sessions.reload });

export const label = (session: Session): string => (session.name || session.id.slice(0, 8)) + (session.node ? `@${session.node}` : '');
