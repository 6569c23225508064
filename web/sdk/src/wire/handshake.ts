// Leaves plain mode. Either side may start, and both may at once.
import { asKernelError, KernelError } from '../errors.ts';
import { after } from '../time.ts';
import type { Caller, Outcome } from './caller.ts';
import { type Grant, type Hello, readHello, rejected } from './hello.ts';
import { request, response, stringify } from './json.ts';
import type { Link } from './link.ts';

export interface Terms {
  hello: Hello;
  timeoutMs: number;
  /** Throws to refuse the other side. If it is given, a plain peer is refused too. */
  accept?: (hello: Hello) => void;
  /** Ends the connection; with `tell`, after an rpc.close that gives the reason. */
  end(error: KernelError, tell: boolean): void;
}

export class Handshake {
  /** What the other side has granted, and not revoked. */
  grants: readonly Grant[] = [];
  readonly #link: Link;
  readonly #caller: Caller;
  readonly #terms: Terms;
  readonly #hello: string;
  #started?: Promise<Hello>;

  constructor(link: Link, caller: Caller, terms: Terms) {
    this.#link = link;
    this.#caller = caller;
    this.#terms = terms;
    this.#hello = stringify('the hello', terms.hello);
  }

  /** Whether the other side has yet to pass a check, and may do nothing. */
  get pending(): boolean {
    return !this.#link.remote && this.#terms.accept !== undefined;
  }

  start(): Promise<Hello> {
    const link = this.#link;
    return (this.#started ??= new Promise((resolve, reject) => {
      if (link.remote) return resolve(link.remote);
      if (link.error) throw link.error;
      const { timeoutMs } = this.#terms;
      const callOff = after(timeoutMs, () => link.remote ?? this.#terms.end(rejected(`no answer came within ${timeoutMs} ms`), true));
      const id = this.#caller.expect((outcome) => {
        callOff();
        const error = this.#finish(outcome);
        link.release();
        if (link.remote && !error) resolve(link.remote);
        else reject(asKernelError(error));
      });
      link.hold();
      link.send(request({ id, method: 'rpc.handshake' }, this.#hello));
    }));
  }

  answer(id: string, hello: unknown): void {
    const refusal = this.#link.remote ? undefined : this.#upgrade(hello);
    this.#link.send(response(id, refusal ?? this.#hello));
    if (refusal) this.#terms.end(refusal, false);
    else this.#link.release();
  }

  revoke(name: string, revision: number): void {
    this.grants = this.grants.filter((grant) => grant.name !== name || grant.revision > revision);
  }

  #finish(outcome: Outcome): KernelError | undefined {
    if (this.#link.error) return this.#link.error;
    if ('result' in outcome) {
      // If both sides started at once, the other's request came first and settled it.
      const refusal = this.#link.remote ? undefined : this.#upgrade(outcome.result);
      if (refusal) this.#terms.end(refusal, true);
      return refusal;
    }
    const refused = outcome.error.wireCode === 'handshake_rejected';
    const error = refused ? outcome.error : rejected(`the peer speaks only plain JSON-RPC: ${outcome.error.message}`);
    if (refused || this.pending) this.#terms.end(error, false);
    return error;
  }

  /** Returns why not, if it refuses the hello. */
  #upgrade(value: unknown): KernelError | undefined {
    try {
      const hello = readHello(value);
      this.#terms.accept?.(hello);
      this.#link.remote = hello;
      this.grants = hello.grants ?? [];
      return undefined;
    } catch (thrown) {
      return thrown instanceof KernelError && thrown.code === 'HANDSHAKE_REJECTED' ? thrown : rejected(asKernelError(thrown).message);
    }
  }
}
