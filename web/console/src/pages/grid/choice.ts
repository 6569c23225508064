// Which sessions the grid shows. The browser remembers the user's choice.
import type { Session } from '@berth/sdk';
import { Store } from '../../lib/store.ts';
import { standing } from '../sessions/status.ts';

export const maxTiles = 12;
const defaultTiles = 6;
const key = 'berth.grid';

/** The ids that the user chose. With none, the grid chooses. */
export const chosen = new Store<string[]>([]);
try {
  chosen.set(localStorage.getItem(key)?.split(' ').filter(Boolean) ?? []);
  chosen.subscribe(() => localStorage.setItem(key, chosen.get().join(' ')));
} catch {
  // With storage turned off, the choice lasts as long as the page.
}

const urgency = (session: Session) => (session.status !== 'running' ? 3 : session.activity === 'blocked' ? 0 : session.agent ? 1 : 2);

const blockedAt = (session: Session) => (urgency(session) === 0 ? Date.parse(standing(session).since) : 0);

/** Blocked sessions, the longest wait first. Then agents, other programs and those that ended, each the newest first. */
export const byUrgency = (all: Session[]): Session[] => all.toReversed().sort((a, b) => urgency(a) - urgency(b) || blockedAt(a) - blockedAt(b));

export const withIds = (all: Session[], ids: string[]): Session[] => ids.flatMap((id) => all.find((one) => one.id === id) ?? []);

/** The grid's own choice has every blocked session that there is room for. */
export function tilesOf(all: Session[], ids: string[]): Session[] {
  const picked = withIds(all, ids);
  const running = byUrgency(all).filter((session, i) => session.status === 'running' && (i < defaultTiles || urgency(session) === 0));
  return (picked.length > 0 ? picked : running).slice(0, maxTiles);
}
