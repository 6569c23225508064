// A route is the words of the address after "#/", such as sessions, an id and diff.
import { Store, useStore } from './store.ts';

function read(): string[] {
  try {
    return location.hash.split('/').slice(1).filter(Boolean).map(decodeURIComponent);
  } catch {
    return []; // a broken escape
  }
}

const route = new Store(read());
addEventListener('hashchange', () => route.set(read()));

export const useRoute = (): string[] => useStore(route);

export const href = (...words: string[]): string => `#/${words.map(encodeURIComponent).join('/')}`;

export function go(...words: string[]): void {
  location.hash = href(...words);
}
