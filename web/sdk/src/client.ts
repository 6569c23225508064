// Client: every method of a daemon, typed, over a connection that comes back by itself.
import { type Empty, type Event, type MethodName, type Methods, methods, type Params, type Result } from './api.ts';
import type { Bytes } from './bytes.ts';
import { type ClientOptions, type ClientState, Connector } from './connector.ts';
import { asKernelError, KernelError } from './errors.ts';
import { follow, type Following, type FollowOptions } from './follow.ts';
import { type KernelSession, randomId } from './session.ts';
import { type Patience, patiently, pause } from './time.ts';
import type { InboundStream } from './wire/inbound.ts';

/** The methods whose result names a stream. */
export type StreamMethod = {
  [M in MethodName]: Result<M> extends Empty ? never : 'stream' extends keyof Result<M> ? M : never;
}[MethodName];

export interface Reading<M extends MethodName> {
  result: Result<M>;
  /** Read it to its end, leave the loop, or abort the signal. It fails if the connection is lost. */
  chunks: AsyncIterable<Bytes>;
}

/** Keeps a client from spinning while a daemon is on its way out. */
const retryMs = 20;

/** Gives Client the type of its shorthands, such as `client.session.list({})`. */
const Shorthands = class {} as new () => Methods<Patience>;

export class Client extends Shorthands {
  readonly #connector: Connector;

  /** Starts to connect, and keeps Node running until `close`. */
  constructor(options: ClientOptions = {}) {
    super();
    this.#connector = new Connector(options);
    const families = this as unknown as Record<string, Record<string, unknown>>;
    for (const method of Object.keys(methods) as MethodName[]) {
      const dot = method.indexOf('.');
      const family = (families[method.slice(0, dot)] ??= {});
      family[method.slice(dot + 1)] = (params: Params<MethodName>, options?: Patience) => this.call(method, params, options);
    }
  }

  get state(): ClientState {
    return this.#connector.state;
  }

  onState(listener: (state: ClientState) => void): () => void {
    return this.#connector.onState.add(listener);
  }

  /** Waits for a connection, and calls again if that is lost. A call that changes something still acts once. */
  call<M extends MethodName>(method: M, params: Params<M>, options: Patience = {}): Promise<Result<M>> {
    // The time comes first, so that the daemon's index of these grows only at its end.
    const reads = Object.hasOwn(methods, method) && !methods[method].changes;
    const idempotencyKey = reads ? undefined : `brief:${Date.now().toString(16).padStart(11, '0')}${randomId()}`;
    return this.#persist(options, (session, left) => session.call(method, params, { ...left, idempotencyKey }) as Promise<Result<M>>);
  }

  /** Calls a method for the stream that its result names, and sets `stream` where that is a parameter. */
  read<M extends StreamMethod>(method: M, params: Params<M>, options: Patience = {}): Promise<Reading<M>> {
    const asked = methods[method].streamsOnRequest ? { ...params, stream: true } : params;
    return this.#persist(options, async (session, left) => {
      const streamOf = (result: unknown) => session.getInboundStream(String((result as { stream?: number }).stream));
      // The call itself is never cancelled: only its result tells which stream is no longer wanted.
      let answer: Promise<unknown> | undefined;
      try {
        const result = (await patiently(method, left, () => (answer = session.call(method, asked)))) as Result<M>;
        return { result, chunks: chunksOf(streamOf(result), options.signal) };
      } catch (error) {
        answer?.then((result) => streamOf(result)?.cancel()).catch(() => undefined);
        throw error;
      }
    });
  }

  /** Returns the open connection, as soon as there is one. Streams belong to it, and end with it. */
  connection(signal?: AbortSignal): Promise<KernelSession> {
    return this.#connector.connection({ signal });
  }

  /** Calls listener with each event, in order, with no gap or repeat across lost connections. */
  follow(listener: (event: Event) => void, options: FollowOptions = {}): Following {
    return follow(this.events, listener, options);
  }

  /** Ends the connection, and fails the calls that are under way. */
  close(): void {
    this.#connector.close();
  }

  async #persist<T>({ signal, deadlineMs }: Patience, attempt: (session: KernelSession, left: Patience) => Promise<T>): Promise<T> {
    const start = performance.now();
    const left = () => ({ signal, deadlineMs: deadlineMs && deadlineMs - Math.floor(performance.now() - start) });
    for (;;) {
      const session = await this.#connector.connection(left());
      try {
        return await attempt(session, left());
      } catch (thrown) {
        // A daemon that is stopping cancels its calls.
        if (asKernelError(thrown).code !== 'OPERATION_ABORTED' || signal?.aborted) throw thrown;
        if (!session.closed) await pause(retryMs);
      }
    }
  }
}

function chunksOf(stream: InboundStream | null, signal?: AbortSignal): AsyncIterable<Bytes> {
  const cancel = () => stream?.cancel(new KernelError('canceled', 'reading was aborted'));
  if (signal?.aborted) cancel();
  signal?.addEventListener('abort', cancel, { once: true });
  return (async function* () {
    try {
      if (stream) yield* stream;
    } finally {
      signal?.removeEventListener('abort', cancel);
    }
  })();
}
