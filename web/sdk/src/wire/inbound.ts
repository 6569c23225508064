// The reading end of a stream. It gives credit only for bytes that the application has taken.
import { type Bytes, concat } from '../bytes.ts';
import { asKernelError, encodeError, KernelError } from '../errors.ts';
import { creditFrame } from './framer.ts';
import type { Link } from './link.ts';

/** Bytes from the other side. Read it to its end or cancel it, since until then it counts against the `streams` limit. */
export interface InboundStream extends AsyncIterable<Bytes> {
  readonly streamId: string;
  readonly meta: Record<string, unknown>;
  /**
   * Returns the next chunk, or null at a clean end. A failure comes after the bytes that arrived before it.
   * With maxBytes it joins what has arrived, up to that many.
   */
  pull(maxBytes?: number): Promise<Bytes | null>;
  /** Tells the writer to stop, and drops what is unread. Leaving a `for await` loop early does this. */
  cancel(reason?: unknown): void;
}

/** This many unread chunks are joined into one, so that a window of tiny ones costs little more than its bytes. */
const maxLoose = 256;

export class Reader implements InboundStream {
  readonly streamId: string;
  readonly meta: Record<string, unknown>;
  readonly #link: Link;
  readonly #id: number;
  readonly #forget: () => void;
  readonly #chunks: Bytes[] = [];
  #loose = 0;
  /** What the writer may still send, and what has been consumed and not yet given back. */
  #credit: number;
  #owed = 0;
  /** What follows the chunks: null for a clean end. */
  #end?: KernelError | null;
  readonly #pulls: { max?: number; resolve: (chunk: Bytes | null) => void; reject: (error: KernelError) => void }[] = [];

  constructor(link: Link, id: number, meta: Record<string, unknown>, forget: () => void) {
    this.streamId = String(id);
    this.meta = meta;
    this.#link = link;
    this.#id = id;
    this.#forget = forget;
    this.#credit = link.limits.window;
  }

  pull(max?: number): Promise<Bytes | null> {
    return new Promise((resolve, reject) => {
      if (max !== undefined && !(max >= 1)) throw new KernelError('invalid_argument', 'maxBytes must be 1 or more');
      this.#pulls.push({ max: max && Math.floor(max), resolve, reject });
      this.#serve();
    });
  }

  cancel(reason?: unknown): void {
    this.#chunks.length = 0;
    this.#stop(reason === undefined ? undefined : asKernelError(reason, 'canceled'));
    this.#end ??= new KernelError('canceled', 'the stream was cancelled'); // with bytes dropped, the end is not clean
    this.#forget();
  }

  async *[Symbol.asyncIterator](): AsyncIterator<Bytes> {
    let chunk: Bytes | null | undefined;
    try {
      while ((chunk = await this.pull())) yield chunk;
    } finally {
      if (chunk) this.cancel();
    }
  }

  /** A data frame starts. Returns where its bytes go, unless they are to be skipped. */
  admit(length: number): ((piece: Uint8Array) => void) | undefined {
    if (length > this.#credit) {
      this.#stop(new KernelError('limit_exceeded', `the writer overran the stream window of ${this.#link.limits.window} bytes`));
      return undefined;
    }
    this.#credit -= length;
    return (piece) => {
      if (this.#end !== undefined) return;
      this.#chunks.push(new Uint8Array(piece));
      this.#loose = Math.min(this.#loose + 1, this.#chunks.length);
      if (this.#loose === maxLoose) {
        this.#chunks.push(concat(this.#chunks.splice(-maxLoose)));
        this.#loose = 0;
      }
      this.#serve();
    };
  }

  finish(end: KernelError | null): void {
    if (this.#end === undefined) this.#end = end;
    this.#serve();
  }

  /** Gives back the credit for what has been consumed. */
  replenish(): void {
    if (this.#owed === 0 || this.#end !== undefined) return;
    const count = this.#owed;
    this.#credit += count;
    this.#owed = 0;
    this.#link.send(creditFrame(this.#id, count));
  }

  #stop(error?: KernelError): void {
    if (this.#end === undefined) this.#link.control('rpc.stream.cancel', { id: this.#id, error: error && encodeError(error) });
    this.finish(error ?? new KernelError('canceled', 'the stream was cancelled'));
  }

  #serve(): void {
    for (let pull; (this.#chunks.length > 0 || this.#end !== undefined) && (pull = this.#pulls.shift()); ) {
      if (this.#chunks.length > 0) {
        pull.resolve(this.#take(pull.max));
        continue;
      }
      this.#forget();
      if (this.#end) pull.reject(this.#end);
      else pull.resolve(null);
    }
  }

  #take(max = this.#chunks[0]?.length ?? 0): Bytes {
    const taken: Bytes[] = [];
    for (let chunk, left = max; left > 0 && (chunk = this.#chunks.shift()); left -= chunk.length) {
      if (chunk.length > left) this.#chunks.unshift(chunk.subarray(left));
      taken.push(chunk.subarray(0, left));
    }
    const only = taken.length === 1 ? taken[0] : undefined;
    const bytes = only && only.length === only.buffer.byteLength ? only : concat(taken); // a chunk has its buffer to itself
    this.#owed += bytes.length;
    if (this.#owed >= Math.floor(this.#link.limits.window / 4)) this.replenish();
    return bytes;
  }
}
