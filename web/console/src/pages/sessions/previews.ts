// The last lines of the sessions whose rows are on the screen. One call for each machine waits for news of any of them.
import type { Preview, Session } from '@berth/sdk';
import { useCallback, useSyncExternalStore, type RefCallback } from 'react';
import { berth, connection } from '../../lib/berth.ts';
import { Store } from '../../lib/store.ts';

/** Enough to reach above an agent's box and footer. */
const lines = 16;
const maxRows = 200;
/** Rows that scroll past in less time than this are never asked for. */
const settleMs = 50;
const retryMs = 5000;

const previews = new Store(new Map<string, Preview>());
const rows = new Map<Element, string>();
const onScreen = new Set<Element>();
let watching: AbortController | undefined;
let timer: number | undefined;

async function watch(): Promise<void> {
  watching?.abort();
  const { signal } = (watching = new AbortController());
  const listed = new Set(rows.values());
  for (const id of previews.get().keys()) if (!listed.has(id)) previews.get().delete(id);
  const ids = document.hidden ? [] : [...onScreen].flatMap((row) => rows.get(row) ?? []).slice(0, maxRows);
  const byNode = new Map<string | undefined, string[]>();
  for (const id of ids) byNode.set(id.split('@')[1], [...byNode.get(id.split('@')[1]) ?? [], id]);
  await Promise.all([...byNode.values()].map((group) => follow(group, signal)));
}

async function follow(ids: string[], signal: AbortSignal): Promise<void> {
  try {
    while (ids.length > 0) {
      const sessions = ids.map((session) => ({ session, seen: previews.get().get(session)?.offset }));
      const news = await berth.call('session.previews', { sessions, lines, wait: true }, { signal });
      if (signal.aborted || news.length === 0) return; // with none, they are all gone
      for (const preview of news) previews.get().set(preview.session, preview);
      previews.set(previews.get());
    }
  } catch {
    if (!signal.aborted) rewatch(retryMs); // the rows keep what they showed
  }
}

function rewatch(afterMs = settleMs): void {
  clearTimeout(timer);
  timer = window.setTimeout(() => void watch(), afterMs);
}

document.addEventListener('visibilitychange', () => rewatch());
connection.subscribe(() => connection.get() === 'open' && rewatch());

const observer = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    if (isIntersecting && rows.has(target)) onScreen.add(target);
    else onScreen.delete(target);
  }
  rewatch();
});

/** Leaves out an agent's frames, and its box for a prompt with what follows, which are the same for all. */
function telling(session: Session, all: string[]): string[] {
  if (!session.agent || session.headless) return all;
  const box = session.activity === 'blocked' ? -1 : all.findLastIndex((line) => /^[❯›]/.test(line));
  return all.slice(0, box > 0 ? box : undefined).filter((line) => /[^\s─-╿]/.test(line));
}

/** Gives a session's preview, which is live while the element with the ref is on the screen. */
export function usePreview(session: Session): [ref: RefCallback<Element>, lines: string[], title?: string] {
  const { id, offline } = session;
  const preview = useSyncExternalStore(previews.subscribe, () => previews.get().get(id));
  const ref = useCallback((row: Element) => {
    if (!offline) rows.set(row, id);
    observer.observe(row);
    return () => {
      observer.unobserve(row);
      rows.delete(row);
      onScreen.delete(row);
      rewatch();
    };
  }, [id, offline]);
  return [ref, telling(session, preview?.lines ?? []), preview?.title];
}
