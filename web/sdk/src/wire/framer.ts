// Splits the byte stream into lines and frames, wherever the transport cut it.
import { type Bytes, concat } from '../bytes.ts';

const dataKind = 0xfe;
const creditKind = 0xff;
const headerSize = 9;
const lf = 0x0a;
const cr = 0x0d;
/** How much of an oversized line is searched for its id. */
const startSize = 1024;

function frame(kind: number, id: number, count: number, payload?: Uint8Array): Bytes {
  const bytes = new Uint8Array(headerSize + (payload?.length ?? 0));
  const view = new DataView(bytes.buffer);
  view.setUint8(0, kind);
  view.setUint32(1, id);
  view.setUint32(5, count);
  if (payload) bytes.set(payload, headerSize);
  return bytes;
}

export const dataFrame = (id: number, payload: Uint8Array): Bytes => frame(dataKind, id, payload.length, payload);
export const creditFrame = (id: number, count: number): Bytes => frame(creditKind, id, count);

export interface Sink {
  /** Whether frames exist yet. It is asked at the start of each message. */
  framed(): boolean;
  line(text: string): void;
  oversized(start: string): void;
  credit(id: number, count: number): void;
  /** A data frame starts. Its bytes go to the returned function, which may not keep them; without one they are skipped. */
  data(id: number, length: number): ((piece: Uint8Array) => void) | undefined;
}

const decoder = new TextDecoder('utf-8', { ignoreBOM: true });

export class Framer {
  readonly #limit: number;
  readonly #sink: Sink;
  #state: 'between' | 'line' | 'skip' | 'header' | 'data' = 'between';
  /** The unfinished line or header is the first #held bytes. */
  #buffer = new Uint8Array(startSize);
  #held = 0;
  /** What is left of a data frame, and where it goes. */
  #left = 0;
  #deliver?: (piece: Uint8Array) => void;

  constructor(limit: number, sink: Sink) {
    this.#limit = limit;
    this.#sink = sink;
  }

  push(bytes: Uint8Array): void {
    while (bytes.length > 0) bytes = bytes.subarray(this.#step(bytes));
  }

  /** Takes a last line that has no line end. */
  finish(): void {
    if (this.#state === 'line') this.push(Uint8Array.of(lf));
  }

  /** Returns how many bytes it used. */
  #step(bytes: Uint8Array): number {
    switch (this.#state) {
      case 'between':
        this.#state = (bytes[0] === dataKind || bytes[0] === creditKind) && this.#sink.framed() ? 'header' : 'line';
        return 0;
      case 'line':
        return this.#line(bytes);
      case 'skip': {
        const end = bytes.indexOf(lf);
        if (end < 0) return bytes.length;
        this.#state = 'between';
        return end + 1;
      }
      case 'header':
        return this.#header(bytes.subarray(0, headerSize - this.#held));
      case 'data': {
        const piece = bytes.subarray(0, this.#left);
        if ((this.#left -= piece.length) === 0) this.#state = 'between';
        this.#deliver?.(piece);
        return piece.length;
      }
    }
  }

  #line(bytes: Uint8Array): number {
    const end = bytes.indexOf(lf);
    const part = end < 0 ? bytes : bytes.subarray(0, end);
    const last = part.length > 0 ? part[part.length - 1] : this.#buffer[this.#held - 1];
    const size = this.#held + part.length - (last === cr ? 1 : 0);
    if (size > this.#limit) {
      const start = concat([this.#release().subarray(0, startSize), part.subarray(0, startSize)]);
      this.#state = 'skip';
      this.#sink.oversized(decoder.decode(start.subarray(0, Math.min(startSize, this.#limit))));
      return part.length;
    }
    if (end < 0) return this.#hold(part);
    if (this.#held > 0) this.#hold(part);
    const line = this.#held > 0 ? this.#release() : part;
    this.#state = 'between';
    this.#sink.line(decoder.decode(line.subarray(0, size)));
    return end + 1;
  }

  #header(part: Uint8Array): number {
    this.#hold(part);
    if (this.#held === headerSize) {
      const view = new DataView(this.#release().buffer);
      const [isData, id, count] = [view.getUint8(0) === dataKind, view.getUint32(1), view.getUint32(5)];
      this.#state = isData && count > 0 ? 'data' : 'between';
      this.#left = count;
      if (isData) this.#deliver = this.#sink.data(id, count);
      else this.#sink.credit(id, count);
    }
    return part.length;
  }

  #hold(part: Uint8Array): number {
    const size = this.#held + part.length;
    if (size > this.#buffer.length) {
      const larger = new Uint8Array(Math.min(2 * size, this.#limit + headerSize));
      larger.set(this.#buffer);
      this.#buffer = larger;
    }
    this.#buffer.set(part, this.#held);
    this.#held = size;
    return part.length;
  }

  /** Returns the held bytes, which are good until the next #hold. */
  #release(): Uint8Array {
    const held = this.#buffer.subarray(0, this.#held);
    if (this.#buffer.length > startSize) this.#buffer = new Uint8Array(startSize);
    this.#held = 0;
    return held;
  }
}
