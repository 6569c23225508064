// A Kernel's one connection. Its sandbox ends with it, so unlike a Client's it is never made again.
import type { MethodName, Params, Result } from './api.ts';
import type { Bytes } from './bytes.ts';
import { Connector } from './connector.ts';
import { asKernelError, KernelError } from './errors.ts';
import type { KernelSession } from './session.ts';
import type { OutboundStream } from './wire/outbound.ts';

export class Link {
  readonly #session: KernelSession;
  /** Why nothing more can be done. */
  #error?: KernelError;

  /** Makes one attempt. `onLost` is called when the connection ends. */
  static async open(kernelUrl: string, token: string | undefined, onLost: (error: KernelError) => void): Promise<Link> {
    const base = globalThis.location?.href;
    if (!URL.canParse(kernelUrl, base)) {
      throw new KernelError('invalid_argument', `outside a page, a Kernel needs an absolute URL, not "${kernelUrl}"; \`berth web\` prints one`);
    }
    const connector = new Connector({ url: new URL(kernelUrl, base).href, token });
    connector.onState.add((state) => state === 'waiting' && connector.close());
    const session = await connector.connection({}).catch((error: unknown) => {
      if (asKernelError(error).wireCode !== 'closed') throw error; // it says why
      const wayOut = 'start it with `berth web`, and add --allow-origin for a page from elsewhere';
      throw new KernelError('unavailable', `cannot connect to berth at ${connector.origin}; ${wayOut}`, { cause: error });
    });
    const link = new Link(session);
    session.scope.add(() => {
      connector.close();
      onLost(link.#lost());
    });
    return link;
  }

  private constructor(session: KernelSession) {
    this.#session = session;
  }

  async call<M extends MethodName>(method: M, params: Params<M>, signal?: AbortSignal): Promise<Result<M>> {
    try {
      if (this.#error) throw this.#error;
      return await this.#session.call(method, params, { signal });
    } catch (error) {
      throw this.#explain(error);
    }
  }

  upload(): OutboundStream {
    try {
      return this.#session.openOutboundStream();
    } catch (error) {
      throw this.#explain(error);
    }
  }

  async *download(id: number): AsyncGenerator<Bytes> {
    try {
      const stream = this.#session.getInboundStream(String(id));
      if (!stream) throw new KernelError('stream_failed', `the daemon named stream ${id}, which is not open`);
      yield* stream;
    } catch (error) {
      throw this.#explain(error);
    }
  }

  /** Whether a call failed only because its session, or the connection, had ended. */
  cameTooLate(error: unknown): boolean {
    return error === this.#error || ['session_ended', 'session_lost', 'not_found', 'canceled'].includes(asKernelError(error).wireCode);
  }

  /** Fails every later call with `reason`, and hangs up once the sandbox, if there is one, is removed. */
  async close(reason: KernelError, sandbox?: string): Promise<void> {
    this.#error ??= reason;
    // If this fails, the daemon still removes the sandbox when the connection goes.
    if (sandbox) await this.#session.call('sandbox.remove', { sandbox, force: true }).catch(() => undefined);
    this.#session.dispose();
  }

  #explain(error: unknown): unknown {
    return this.#error ?? (this.#session.closed ? this.#lost() : error);
  }

  #lost(): KernelError {
    const message = 'the connection to berth was lost, and the sandbox with it; make a new Kernel';
    return (this.#error ??= new KernelError('unavailable', message, { retryable: false, cause: this.#session.closed }));
  }
}
