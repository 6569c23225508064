// The page's one connection to the daemon, and its one subscription to events.
import { Client, type Event } from '@berth/sdk';
import { Store } from './store.ts';

export const berth = new Client();

export const connection = new Store(berth.state);
berth.onState((state) => connection.set(state));

const listeners = new Set<(event: Event) => void>();

/** Resolves once no later event can be missed, so that what is read afterwards stays current. */
export const following: Promise<unknown> = berth.follow(
  (event) => listeners.forEach((listener) => listener(event)),
  {
    exclude: ['process.'], // a traced build has thousands; a page that wants them follows them itself
    onGap: () => connection.set(berth.state), // everything loads again, as after a reconnection
  },
).ready.catch(() => undefined); // signed out, which the shell shows

export function onEvent(listener: (event: Event) => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}
