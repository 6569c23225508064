// Everything that waits for the user. The front page, the counts and the notifications all follow this one list.
import type { ReactNode } from 'react';
import { Store } from './store.ts';

export interface Need {
  /** Differs for each new wait, and so decides when to notify. */
  key: string;
  title: string;
  reason: string;
  since: string;
  /** Where it is dealt with. */
  href: string;
  /** The lowest comes first, and among equals the longest wait. */
  rank: number;
  /** What a search looks through. */
  words: string;
  /** Its item in the list. */
  view: ReactNode;
}

export const needs = new Store<Need[]>([]);

/** The needs that the latest change added. A source's first report adds none, since those are no news. */
export const arrivals = new Store<Need[]>([]);

const sources = new Map<string, Need[]>();

/** Replaces all that one source, such as the sessions, needs. */
export function reportNeeds(source: string, now: Need[]): void {
  const known = new Set((sources.get(source) ?? now).map((need) => need.key));
  sources.set(source, now);
  needs.set([...sources.values()].flat().sort((a, b) => a.rank - b.rank || Date.parse(a.since) - Date.parse(b.since)));
  arrivals.set(now.filter((need) => !known.has(need.key)));
}
