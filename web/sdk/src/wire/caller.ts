// The calls that this side has made.
import { asKernelError, KernelError } from '../errors.ts';
import { type Patience, watch } from '../time.ts';
import { request, stringify } from './json.ts';
import { isKey, keyRule } from './keys.ts';
import type { Link } from './link.ts';

export interface CallOptions extends Patience {
  /** 1 to 128 characters. Calls with one key run their handler once. */
  idempotencyKey?: string;
}

export type Outcome = { result: unknown } | { error: KernelError };

export class Caller {
  readonly #link: Link;
  readonly #waiting = new Map<unknown, (outcome: Outcome) => void>();
  #lastId = 0;
  /** Why no answer can come any more. */
  #error?: KernelError;

  constructor(link: Link) {
    this.#link = link;
  }

  /** Reserves an id. `settle` is called once, before the next message is read. */
  expect(settle: (outcome: Outcome) => void): number {
    this.#waiting.set(++this.#lastId, settle);
    return this.#lastId;
  }

  /** An outcome that no call waits for is dropped. */
  settle(id: unknown, outcome: Outcome): void {
    const settle = this.#waiting.get(id);
    this.#waiting.delete(id);
    settle?.(outcome);
  }

  call(method: string, value: unknown, options: CallOptions): Promise<unknown> {
    return new Promise((resolve, reject) => {
      const link = this.#link;
      if (this.#error) throw this.#error;
      checkName('method', method);
      if (options.idempotencyKey != null && !isKey(options.idempotencyKey)) throw new KernelError('invalid_argument', keyRule);
      const params = stringify(`the parameters of ${method}`, value);
      let sent = false;
      const stop = watch(method, options, (error) => {
        if (sent && link.remote && error.wireCode === 'canceled') link.control('rpc.cancel', { id });
        this.settle(id, { error });
      });
      const id = this.expect((outcome) => {
        stop();
        if ('error' in outcome) reject(outcome.error);
        else resolve(outcome.result);
      });
      const heldSince = link.holding ? performance.now() : undefined;
      link.whenSettled(() => {
        if (!this.#waiting.has(id)) return;
        try {
          const left = (options.deadlineMs ?? Infinity) - (heldSince === undefined ? 0 : performance.now() - heldSince);
          const extras = { timeoutMs: Number.isFinite(left) ? Math.ceil(left) : undefined, idempotencyKey: options.idempotencyKey };
          if (!link.remote) checkPlain(params, options.idempotencyKey);
          link.send(link.line(`the call of ${method}`, request({ id, method, ...(link.remote && extras) }, params)));
          sent = true;
        } catch (thrown) {
          this.settle(id, { error: asKernelError(thrown) });
        }
      });
    });
  }

  end(error: KernelError): void {
    this.#error ??= error;
    for (const id of [...this.#waiting.keys()]) this.settle(id, { error });
  }
}

export function checkName(what: string, name: string): void {
  if (typeof name !== 'string' || name === '' || name.startsWith('rpc.')) {
    throw new KernelError('invalid_argument', `the ${what} needs a name, and one that does not start with "rpc."`);
  }
}

export const needsHandshake = (what: string): KernelError => new KernelError('handshake_rejected', `${what} needs a handshake first`);

/** Throws unless plain JSON-RPC can carry this. */
export function checkPlain(params: string, key?: string): void {
  if (key != null) throw needsHandshake('an idempotency key');
  if (!/^[[{n]/.test(params)) throw needsHandshake('a parameter that is no object or array');
}
