// Lists that come a page at a time, and stay current as far as they have been read.
import { useRef } from 'react';
import { useLoad, type Live, type Staleness } from './query.ts';

export type Paged<P> = Live<P[]> & { /** Reads one page more; it is missing at the end. */ more?: () => void };

/** Follows the pages that load gives. As in useLoad, key holds all that load and on depend on. */
export function usePaged<P extends { nextCursor?: string }>(
  key: unknown, load: (cursor: string | undefined, signal: AbortSignal) => Promise<P>, on?: Staleness,
): Paged<P> {
  const text = JSON.stringify(key);
  const wanted = useRef({ text, pages: 1 });
  const live = useLoad(key, async (signal) => {
    const count = wanted.current.text === text ? wanted.current.pages : 1;
    const pages = [await load(undefined, signal)];
    for (let cursor; pages.length < count && (cursor = pages.at(-1)?.nextCursor);) pages.push(await load(cursor, signal));
    return pages;
  }, on);
  function more() {
    wanted.current = { text, pages: (live.data?.length ?? 0) + 1 };
    live.reload();
  }
  return { ...live, more: live.data?.at(-1)?.nextCursor ? more : undefined };
}
