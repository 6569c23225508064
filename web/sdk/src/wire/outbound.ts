// The writing end of a stream. Each byte that it sends uses one credit.
import { asKernelError, encodeError, KernelError } from '../errors.ts';
import { dataFrame } from './framer.ts';
import type { Link } from './link.ts';

/** Bytes for the other side. Its functions may be taken off it. */
export interface OutboundStream {
  readonly streamId: string;
  /** Resolves once all of the chunk is sent, which waits for the reader. Until then the chunk must stay as it is. */
  readonly write: (chunk: Uint8Array) => Promise<void>;
  /** Ends the stream after the writes that are under way. */
  readonly end: () => void;
  /** Ends it now, with an error for the reader. */
  readonly fail: (error?: unknown) => void;
}

/** Larger writes are split, so that no message of the transport is huge. */
const maxFrame = 256 << 10;

export class Writer implements OutboundStream {
  readonly streamId: string;
  readonly #link: Link;
  readonly #id: number;
  readonly #forget: () => void;
  /** The reader's window; 0 until the other side has been told of the stream. */
  #window = 0;
  #credit = 0;
  readonly #writes: { rest: Uint8Array; resolve: () => void; reject: (error: KernelError) => void }[] = [];
  /** What the last message will say, once the application has ended the stream. */
  #ending?: { error?: object };
  /** What a write fails with from now on. */
  #refusal?: KernelError;

  constructor(link: Link, id: number, forget: () => void) {
    this.streamId = String(id);
    this.#link = link;
    this.#id = id;
    this.#forget = forget;
  }

  readonly write = (chunk: Uint8Array): Promise<void> =>
    new Promise((resolve, reject) => {
      if (!ArrayBuffer.isView(chunk)) throw new KernelError('invalid_argument', 'a stream takes a Uint8Array; use TextEncoder for text');
      if (this.#refusal) throw this.#refusal;
      this.#writes.push({ rest: new Uint8Array(chunk.buffer, chunk.byteOffset, chunk.byteLength), resolve, reject });
      this.#flush();
    });

  readonly end = (): void => {
    if (this.#refusal) return;
    this.#refusal = over('has ended');
    this.#ending = {};
    this.#flush();
  };

  readonly fail = (error: unknown = 'the writer failed'): void => {
    if (this.#refusal && !this.#ending) return;
    this.#break(asKernelError(error, 'stream_failed'), over('has failed'));
  };

  /** The other side has been told of the stream. */
  opened(window: number): void {
    this.#credit = this.#window = window;
    this.#flush();
  }

  grant(count: number): void {
    this.#credit += count;
    if (this.#credit <= this.#window) return this.#flush();
    const error = new KernelError('limit_exceeded', `the reader gave credit beyond its window of ${this.#window} bytes`);
    this.#break(error, error);
  }

  /** The reader or the connection has gone, so no end is sent. */
  abandon(error: KernelError): void {
    this.#drop(error);
    this.#ending = undefined;
    this.#forget();
  }

  #break(told: KernelError, refusal: KernelError): void {
    this.#drop(refusal);
    this.#ending = { error: encodeError(told) };
    this.#flush();
  }

  #drop(error: KernelError): void {
    this.#refusal = error;
    for (const write of this.#writes.splice(0)) write.reject(error);
  }

  #flush(): void {
    if (this.#window === 0) return;
    for (let write; (write = this.#writes[0]) && (this.#credit > 0 || write.rest.length === 0); ) {
      const piece = write.rest.subarray(0, Math.min(this.#credit, maxFrame));
      write.rest = write.rest.subarray(piece.length);
      this.#credit -= piece.length;
      if (write.rest.length === 0) this.#writes.shift()?.resolve();
      if (piece.length > 0) this.#link.send(dataFrame(this.#id, piece));
    }
    if (this.#ending && this.#writes.length === 0) {
      this.#link.control('rpc.stream.end', { id: this.#id, ...this.#ending });
      this.#ending = undefined;
      this.#forget();
    }
  }
}

const over = (how: string) => new KernelError('stream_failed', `the stream ${how}, and takes no more writes`);
