// Paperclip's addresses, such as /PAP/wiki?tab=2, which the console keeps after #/app.
import { appRoute, type HostLocation } from '../../../frame/src/protocol.ts';
import { Store } from '../lib/store.ts';

function read(): HostLocation | undefined {
  if (!`${location.hash}/`.startsWith(`${appRoute}/`)) return undefined;
  const { pathname, search, hash } = new URL(`${location.origin}/${location.hash.slice(appRoute.length + 1)}`);
  return { pathname, search, hash, state: (history.state as { plugin?: unknown } | null)?.plugin };
}

/** It is undefined on the console's own pages. */
export const appLocation = new Store(read());
addEventListener('hashchange', () => appLocation.set(read()));
addEventListener('popstate', () => appLocation.set(read())); // two entries may differ only in their state

export const appHref = (prefix: string, ...words: string[]): string => [appRoute, ...[prefix, ...words].map(encodeURIComponent)].join('/');

export function goToApp(href: string, { replace, state }: { replace?: boolean; state?: unknown } = {}): void {
  history[replace ? 'replaceState' : 'pushState']({ plugin: state }, '', href);
  dispatchEvent(new HashChangeEvent('hashchange'));
}
