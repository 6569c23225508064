// The calls that this side serves.
import { asKernelError, KernelError } from '../errors.ts';
import { after } from '../time.ts';
import { checkName } from './caller.ts';
import { compact, stringify } from './json.ts';
import { type Answer, Keys } from './keys.ts';

export interface RpcContext {
  method: string;
  /** Aborts, with a KernelError, when the caller cancels, the deadline passes or the session ends. */
  signal: AbortSignal;
  /** The time that the caller allowed, counted from the call's arrival. */
  deadlineMs?: number;
  idempotencyKey?: string;
}

/** Parameters that were left out arrive as null. Nothing checks that they are a P. */
export type RpcHandler<P = unknown> = (params: P, context: RpcContext) => unknown;

export interface Request {
  /** As it was written. A notification has none. */
  id?: string;
  method: string;
  params: unknown;
  paramsText: string;
  timeoutMs?: number;
  key?: string;
}

/** A keyed handler may outlive its calls, so those have a limit of their own. */
const maxKeyedRuns = 8192;

export class Server {
  readonly #limit: number;
  readonly #handlers = new Map<string, { handler: RpcHandler }>();
  readonly #calls = new Map<AbortController, string | undefined>();
  readonly #keys = new Keys();

  constructor(limit: number) {
    this.#limit = limit;
  }

  handle(method: string, handler: RpcHandler): () => void {
    checkName('method', method);
    if (typeof handler !== 'function') throw new KernelError('invalid_argument', `the handler of ${method} must be a function`);
    if (this.#handlers.has(method)) throw new KernelError('invalid_argument', `${method} has a handler already; unregister that first`);
    const entry = { handler };
    this.#handlers.set(method, entry);
    return () => void (this.#handlers.get(method) === entry && this.#handlers.delete(method));
  }

  /** Never rejects. */
  async serve({ id, method, params, paramsText, timeoutMs, key }: Request): Promise<Answer> {
    const handler = this.#handlers.get(method)?.handler;
    if (!handler) return new KernelError('method_not_found', `method ${JSON.stringify(method.slice(0, 128))} not found`);
    if (id !== undefined && this.#calls.size >= this.#limit) return busy(this.#limit, 'calls');
    if (key !== undefined && this.#keys.running >= maxKeyedRuns) return busy(maxKeyedRuns, 'keyed calls');
    const late = () => new KernelError('deadline_exceeded', `${method} ran out of time`);
    if (timeoutMs !== undefined && timeoutMs <= 0) return late();

    const life = new AbortController();
    const callOff = timeoutMs === undefined ? undefined : after(timeoutMs, () => life.abort(late()));
    const start = (signal: AbortSignal) => run(handler, params, { method, signal, deadlineMs: timeoutMs, idempotencyKey: key });
    this.#calls.set(life, id);
    const answer = await (key === undefined
      ? start(life.signal)
      : this.#keys.share(key, JSON.stringify(method) + compact(paramsText), life.signal, start));
    this.#calls.delete(life);
    callOff?.();
    return answer;
  }

  cancel(id: string): void {
    for (const [life, own] of this.#calls) if (own === id) life.abort(new KernelError('canceled', 'the caller gave up'));
  }

  end(error: KernelError): void {
    for (const life of this.#calls.keys()) life.abort(error);
  }
}

const busy = (limit: number, what: string) =>
  new KernelError('limit_exceeded', `the limit of ${limit} ${what} in progress was reached`, { retryable: true });

async function run(handler: RpcHandler, params: unknown, context: RpcContext): Promise<Answer> {
  let result: unknown;
  try {
    result = await handler(params, context);
  } catch (thrown) {
    return asKernelError(context.signal.aborted && !(thrown instanceof KernelError) ? context.signal.reason : thrown);
  }
  try {
    return stringify(`the result of ${context.method}`, result);
  } catch (thrown) {
    return new KernelError('internal', asKernelError(thrown).message, { retryable: false });
  }
}
