import type { Event, MethodName, Params, Result } from '@berth/sdk';
import { useEffect, useMemo } from 'react';
import { berth, connection, following, onEvent } from './berth.ts';
import { Store, useStore } from './store.ts';

export interface Loaded<T> {
  data?: T;
  error?: unknown;
}

/** The event types, by their starts, that outdate an answer; or a test for them. */
export type Staleness = readonly string[] | ((event: Event) => boolean);

/** The least time between two loads, so that a burst of events costs few. */
const restMs = 100;

/** An answer that is loaded again when an event outdates it, or the connection comes back. It never polls. */
export class Query<T> extends Store<Loaded<T>> {
  readonly #load: (signal: AbortSignal) => Promise<T>;
  readonly #stale: (event: Event) => boolean;
  #life?: AbortSignal;
  #wanted = false;
  #loading = false;

  constructor(load: (signal: AbortSignal) => Promise<T>, on: Staleness = []) {
    super({});
    this.#load = load;
    this.#stale = typeof on === 'function' ? on : (event) => on.some((start) => event.type.startsWith(start));
  }

  /** Keeps the answer current until the returned function is called. */
  start(): () => void {
    const life = new AbortController();
    this.#life = life.signal;
    const stops = [
      onEvent((event) => this.#stale(event) && this.reload()),
      connection.subscribe(() => connection.get() === 'open' && Object.keys(this.get()).length > 0 && this.reload()), // a first load waits for it
      () => life.abort(),
    ];
    this.reload();
    return () => stops.forEach((stop) => stop());
  }

  readonly reload = (): void => {
    this.#wanted = true;
    if (!this.#loading) void this.#run();
  };

  async #run(): Promise<void> {
    this.#loading = true;
    await following;
    while (this.#wanted && this.#life?.aborted === false) {
      const life = this.#life;
      this.#wanted = false;
      const next = await this.#load(life).then((data) => ({ data }), (error: unknown) => ({ error }));
      if (life.aborted) continue;
      this.set(next);
      await new Promise((resume) => setTimeout(resume, restMs));
    }
    this.#loading = false;
  }
}

export type Live<T> = Loaded<T> & { reload: () => void };

/** Follows what load gives. It starts afresh when key changes, so key holds all that load and on depend on. */
export function useLoad<T>(key: unknown, load: (signal: AbortSignal) => Promise<T>, on?: Staleness): Live<T> {
  const text = JSON.stringify(key);
  // eslint-disable-next-line react-hooks/exhaustive-deps -- the key stands for them
  const query = useMemo(() => new Query(load, on), [text]);
  useEffect(() => query.start(), [query]);
  return { ...useStore(query), reload: query.reload };
}

/** Follows the result of a method. */
export function useCall<M extends MethodName>(method: M, params: Params<M>, on?: Staleness): Live<Result<M>> {
  return useLoad([method, params], (signal) => berth.call(method, params, { signal }), on);
}
