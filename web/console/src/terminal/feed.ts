// Keeps a display fed from a session, through lost connections and restarts of the daemon.
import { KernelError, type KernelSession } from '@berth/sdk';
import { berth, connection } from '../lib/berth.ts';
import { explain } from '../lib/errors.ts';
import { Store } from '../lib/store.ts';

export type FeedState = { is: 'opening' | 'live' | 'away' | 'ended' } | { is: 'failed'; why: string };

/** One go at showing a session. It calls opened once it has its streams, and resolves at their clean end. */
export type Attempt = (wire: KernelSession, signal: AbortSignal, opened: () => void) => Promise<void>;

const retryMs = 500;

export class Feed {
  readonly state = new Store<FeedState>({ is: 'opening' });
  readonly #attempt: Attempt;
  readonly #life: AbortSignal;
  #current = new AbortController();

  constructor(attempt: Attempt, life: AbortSignal) {
    this.#attempt = attempt;
    this.#life = life;
    const stop = connection.subscribe(() => this.state.get().is !== 'ended' && this.restart());
    life.addEventListener('abort', () => {
      stop();
      this.#current.abort();
    });
  }

  /** Drops the present attempt for a new one. */
  readonly restart = (): void => {
    this.#current.abort();
    this.#current = new AbortController();
    if (this.#life.aborted) return;
    if (connection.get() === 'open') void this.#run(this.#current.signal);
    else if (this.state.get().is !== 'opening') this.state.set({ is: 'away' });
  };

  async #run(signal: AbortSignal): Promise<void> {
    let opened = false;
    try {
      await this.#attempt(await berth.connection(signal), signal, () => {
        opened = true;
        this.state.set({ is: 'live' });
      });
      if (!signal.aborted) this.state.set({ is: 'ended' });
    } catch (error) {
      if (signal.aborted) return;
      const passing = opened || (error instanceof KernelError && (error.retryable || error.wireCode === 'closed' || error.wireCode === 'offline'));
      this.state.set(passing ? { is: 'away' } : { is: 'failed', why: explain(error) });
      if (passing) setTimeout(() => signal.aborted || this.restart(), retryMs);
    }
  }
}

/** Passes a stream to take, and pulls no more until take has resolved. An abort cancels the stream. */
export async function drain(wire: KernelSession, id: number, signal: AbortSignal, take: (bytes: Uint8Array) => Promise<void>) {
  const stream = wire.getInboundStream(String(id));
  if (!stream) throw new Error('The connection was lost.');
  if (signal.aborted) return stream.cancel();
  signal.addEventListener('abort', () => stream.cancel());
  for await (const bytes of stream) {
    if (signal.aborted) return;
    await take(bytes);
  }
}
