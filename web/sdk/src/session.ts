// KernelSession: either end of a connection that speaks berth's wire protocol.
import { KernelError } from './errors.ts';
import { guarded, Scope } from './scope.ts';
import { type CallOptions, checkName, checkPlain, needsHandshake } from './wire/caller.ts';
import { type Grant, type Hello, protocol, type StreamLimitsConfig, withDefaults } from './wire/hello.ts';
import type { InboundStream } from './wire/inbound.ts';
import { request, stringify } from './wire/json.ts';
import type { OutboundStream } from './wire/outbound.ts';
import { type EventEnvelope, Peer } from './wire/peer.ts';
import type { RpcHandler } from './wire/server.ts';
import { type Port, transportOf } from './wire/transport.ts';

/** Most of these go into this side's hello. */
export interface KernelSessionOptions extends Omit<Hello, 'protocol' | 'limits'> {
  /** The two ends are alike, so this is only the default for `name`. */
  role?: 'host' | 'plugin';
  /** The nonce that the other side must show before it may do anything. */
  expectNonce?: string;
  /** Throws to refuse the other side. */
  accept?: (hello: Hello) => void;
  /** 5,000 by default. */
  handshakeTimeoutMs?: number;
  /** With false the session stays plain JSON-RPC until either side starts a handshake. */
  autoHandshake?: boolean;
}

export type EventEmitListener = (envelope: EventEnvelope) => void;

/** Calls, events and byte streams in both directions. It can be used at once: what needs the handshake waits for it, in order. */
export class KernelSession {
  /** What this side accepts. */
  readonly limits: StreamLimitsConfig;
  /** Collects what is undone on dispose. The session's own handlers and listeners are in it. */
  readonly scope = new Scope();
  readonly #peer: Peer;
  readonly #instanceId: string;
  #lastEvent = 0;
  #disposed = false;

  constructor(port: Port, options: KernelSessionOptions = {}, limits?: Partial<StreamLimitsConfig>) {
    const { role, name = role, version, instanceId, nonce, features, grants, meta, expectNonce, accept } = options;
    const check = (hello: Hello) => {
      if (expectNonce !== undefined && hello.nonce !== expectNonce) throw new Error('wrong nonce');
      accept?.(hello);
    };
    this.limits = withDefaults(limits);
    this.#instanceId = instanceId ?? randomId();
    this.#peer = new Peer(transportOf(port), {
      hello: { protocol, name, version, instanceId, nonce, features, grants, meta, limits: this.limits },
      timeoutMs: options.handshakeTimeoutMs ?? 5000,
      accept: expectNonce !== undefined || accept ? check : undefined,
    });
    this.scope.add(() => this.dispose());
    // A failure reaches whoever uses the session.
    if (options.autoHandshake ?? true) this.handshake().catch(() => undefined);
  }

  /** As given in the options, or else random. It never changes. */
  get instanceId(): string {
    return this.#instanceId;
  }

  get isDisposed(): boolean {
    return this.#disposed;
  }

  /** Why the connection ended, once it has. */
  get closed(): KernelError | undefined {
    return this.#peer.link.error;
  }

  /** What the other side has granted, and not revoked. */
  get grants(): readonly Grant[] {
    return this.#peer.handshake.grants;
  }

  /** Returns the other side's hello. It starts a handshake only if there has been none. */
  handshake(): Promise<Hello> {
    return this.#peer.handshake.start();
  }

  /** Calls a method of the other side. An abort or a deadline fails the call at once, and aborts the handler. */
  call(method: string, params?: unknown, options?: CallOptions): Promise<unknown> {
    return this.#peer.caller.call(method, params, options ?? {});
  }

  /** Serves a method until the returned function is called. */
  handle<P = unknown>(method: string, handler: RpcHandler<P>): () => void {
    return this.scope.add(this.#peer.server.handle(method, handler as RpcHandler));
  }

  /** Calls a method, and wants no answer. */
  notify(method: string, params?: unknown): void {
    checkName('method', method);
    const text = stringify(`the parameters of ${method}`, params);
    this.#post(`the notification ${method}`, request({ method }, text), () => plain(method, text));
  }

  /** Sends an event. Nothing acknowledges it, and without a listener it is dropped. */
  emitEvent(event: string, payload?: unknown, cursor?: string): void {
    checkName('event', event);
    if (typeof (cursor ?? '') !== 'string') throw new KernelError('invalid_argument', "an event's cursor must be a string");
    const what = `the event ${event}`;
    const params = stringify(what, { id: String(this.#lastEvent + 1), name: event, cursor, payload: payload ?? undefined });
    this.#post(what, request({ method: 'rpc.event' }, params), () => plain(event, stringify(what, payload)));
    this.#lastEvent++;
  }

  onEvent(listener: EventEmitListener): () => void {
    return this.scope.add(this.#peer.onEvent.add(listener));
  }

  /** Tells the other side that it has lost each grant of this name, up to this revision. */
  notifyCapabilityRevoked(name: string, revision: number): void {
    if (typeof name !== 'string' || !Number.isSafeInteger(revision)) {
      throw new KernelError('invalid_argument', 'a revocation needs a name, and a whole number as its revision');
    }
    this.#post('the revocation', request({ method: 'rpc.revoked' }, JSON.stringify({ name, revision })), () => {
      throw needsHandshake('a revocation');
    });
  }

  onCapabilityRevoked(listener: (name: string, revision: number) => void): () => void {
    return this.scope.add(this.#peer.onRevoked.add(listener));
  }

  /** Opens a stream towards the other side, which gets `meta` with it. */
  openOutboundStream(meta?: Record<string, unknown>): OutboundStream {
    return this.#peer.streams.open(meta);
  }

  onInboundStream(listener: (streamId: string, meta: Record<string, unknown>) => void): () => void {
    return this.scope.add(this.#peer.onStream.add(listener));
  }

  /** Finds a stream that the other side opened, until its end has been read or it is cancelled. */
  getInboundStream(streamId: string): InboundStream | null {
    return this.#peer.streams.readers.get(Number(streamId)) ?? null;
  }

  /** Gives the writer credit for all that has been read. Reading does so by itself, a quarter of a window at a time. */
  replenishCredit(streamId: string): void {
    this.#peer.streams.readers.get(Number(streamId))?.replenish();
  }

  /** Calls listener once when the connection ends for any reason but this side's dispose, even if it has already. */
  onPeerClose(listener: () => void): () => void {
    let wanted = true;
    const tell = () => void (wanted && !this.#disposed && guarded(listener));
    if (this.closed) queueMicrotask(tell);
    const remove = this.#peer.onEnd.add(tell);
    return this.scope.add(() => {
      wanted = false;
      remove();
    });
  }

  /** Closes the port, fails calls and streams, aborts handlers, and undoes the scope. */
  dispose(): void {
    if (this.#disposed) return;
    this.#disposed = true;
    this.#peer.inbox.clear();
    this.#peer.end(new KernelError('closed', 'the session was disposed of'), {});
    this.scope.dispose();
  }

  /** Sends a message that has no answer, in the form that the mode asks for. After the end it is dropped. */
  #post(what: string, full: string, plainForm: () => string): void {
    const { link } = this.#peer;
    const send = () => link.send(link.line(what, link.remote ? full : plainForm()));
    if (link.error) return;
    if (!link.holding) return send();
    link.line(what, full); // the other side's limit is unknown, so this side's stands in
    link.whenSettled(() => guarded(send));
  }
}

function plain(method: string, params: string): string {
  checkPlain(params);
  return request({ method }, params);
}

/** Unlike crypto.randomUUID, this works on a page that is served without TLS. */
export function randomId(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(12)), (byte) => byte.toString(16).padStart(2, '0')).join('');
}
