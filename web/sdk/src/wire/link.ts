// The sending half of a connection, and the state that all of its parts share.
import type { Bytes } from '../bytes.ts';
import { type KernelError, tooLarge } from '../errors.ts';
import type { Hello, StreamLimitsConfig } from './hello.ts';
import { request, response, stringify } from './json.ts';
import type { Transport } from './transport.ts';

const encoder = new TextEncoder();

export class Link {
  /** What this side accepts. */
  readonly limits: StreamLimitsConfig;
  /** The other side's hello. Without one the connection is in plain mode. */
  remote?: Hello;
  /** Why the connection ended. */
  error?: KernelError;
  readonly #transport: Transport;
  #held?: (() => void)[];

  constructor(transport: Transport, limits: StreamLimitsConfig) {
    this.#transport = transport;
    this.limits = limits;
  }

  /** Whether a handshake is under way, so that the mode and the other side's limits are unknown. */
  get holding(): boolean {
    return this.#held !== undefined;
  }

  get messageLimit(): number {
    return (this.remote ?? this).limits.message;
  }

  hold(): void {
    this.#held ??= [];
  }

  release(): void {
    const held = this.#held ?? [];
    this.#held = undefined;
    for (const step of held) step();
  }

  /** Runs step now, or in its turn once the handshake is over. */
  whenSettled(step: () => void): void {
    if (this.#held) this.#held.push(step);
    else step();
  }

  /** Returns text as a line, or throws if the other side would refuse it. */
  line(what: string, text: string): Bytes {
    const bytes = encoder.encode(`${text}\n`);
    if (bytes.length - 1 > this.messageLimit) throw tooLarge(what, this.messageLimit);
    return bytes;
  }

  send(message: Bytes | string): void {
    if (!this.error) this.#transport.send(typeof message === 'string' ? encoder.encode(`${message}\n`) : message);
  }

  /** Sends one of the protocol's own small notifications. */
  control(method: string, params?: object): void {
    this.send(request({ method }, stringify(method, params)));
  }

  refuse(id: string, error: KernelError): void {
    this.send(response(id, error));
  }

  close(error: KernelError): void {
    this.error = error;
    this.#held = undefined;
    this.#transport.close();
  }
}
