// The streams of one connection, by id.
import { asKernelError, encodeError, KernelError } from '../errors.ts';
import { needsHandshake } from './caller.ts';
import { defaultLimits } from './hello.ts';
import { Reader } from './inbound.ts';
import { request, stringify } from './json.ts';
import type { Link } from './link.ts';
import { Writer } from './outbound.ts';

const tooMany = (limit: number) => new KernelError('limit_exceeded', `the limit of ${limit} open streams was reached`, { retryable: true });

export class Streams {
  readonly readers = new Map<number, Reader>();
  readonly writers = new Map<number, Writer>();
  readonly #link: Link;
  #lastOpened = 0;
  #lastAccepted = 0;

  constructor(link: Link) {
    this.#link = link;
  }

  open(meta: unknown): Writer {
    const link = this.#link;
    if (link.error) throw link.error;
    if (!link.remote && !link.holding) throw needsHandshake('a stream');
    const { streams } = link.remote?.limits ?? defaultLimits;
    if (this.writers.size >= streams) throw tooMany(streams);
    const id = this.#lastOpened + 1;
    const text = request({ method: 'rpc.stream.open' }, stringify("the stream's meta", { id, meta: meta ?? undefined }));
    const writer = new Writer(link, id, () => this.writers.delete(id));
    const announce = () => {
      if (!link.remote) throw needsHandshake('a stream');
      link.send(link.line("the stream's meta", text));
      writer.opened(link.remote.limits.window);
    };
    if (!link.holding) announce();
    else {
      link.whenSettled(() => {
        try {
          announce();
        } catch (thrown) {
          writer.abandon(asKernelError(thrown));
        }
      });
    }
    this.writers.set((this.#lastOpened = id), writer);
    return writer;
  }

  /** Returns nothing if it has turned the stream away, and throws if the other side broke the protocol. */
  accept(id: number, meta: unknown): Reader | undefined {
    const link = this.#link;
    if (id <= this.#lastAccepted) throw new KernelError('closed', `protocol error: stream ${id} was opened out of order`);
    this.#lastAccepted = id;
    if (this.readers.size >= link.limits.streams) {
      link.control('rpc.stream.cancel', { id, error: encodeError(tooMany(link.limits.streams)) });
      return undefined;
    }
    const reader = new Reader(link, id, (meta ?? {}) as Record<string, unknown>, () => this.readers.delete(id));
    this.readers.set(id, reader);
    return reader;
  }

  end(error: KernelError): void {
    for (const reader of this.readers.values()) reader.finish(error);
    for (const writer of this.writers.values()) writer.abandon(error);
  }
}
