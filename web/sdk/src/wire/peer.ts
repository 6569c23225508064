// One end of a connection: it joins the parts, acts on the protocol's own notifications, and ends them all together.
import { decodeError, encodeError, isObject, KernelError } from '../errors.ts';
import { Listeners } from '../scope.ts';
import { after } from '../time.ts';
import { Caller, needsHandshake } from './caller.ts';
import { Framer } from './framer.ts';
import { Handshake, type Terms } from './handshake.ts';
import { Inbox, maxBacklog } from './inbox.ts';
import { members } from './json.ts';
import { Link } from './link.ts';
import { Router } from './router.ts';
import { type Request, Server } from './server.ts';
import { Streams } from './streams.ts';
import type { Transport } from './transport.ts';

export interface EventEnvelope {
  event: string;
  /** null if there was none. */
  payload: unknown;
  /** Counts up from "1" for each sender. */
  eventId: string;
  cursor?: string;
}

/** How long a plain peer that has half-closed waits for its answers. */
const lingerMs = 10_000;

const isStreamId = (id: unknown): id is number => typeof id === 'number' && id >>> 0 === id;
const isText = (text: unknown): text is string | null | undefined => typeof (text ?? '') === 'string';

export class Peer {
  readonly link: Link;
  readonly caller: Caller;
  readonly server: Server;
  readonly streams: Streams;
  readonly handshake: Handshake;
  readonly inbox = new Inbox();
  readonly onEvent = new Listeners<[EventEnvelope]>();
  readonly onRevoked = new Listeners<[string, number]>();
  readonly onStream = new Listeners<[string, Record<string, unknown>]>();
  readonly onEnd = new Listeners<[]>();

  constructor(transport: Transport, terms: Omit<Terms, 'end'>) {
    const link = (this.link = new Link(transport, terms.hello.limits));
    this.caller = new Caller(link);
    this.server = new Server(link.limits.calls);
    this.streams = new Streams(link);
    this.handshake = new Handshake(link, this.caller, { ...terms, end: (error, tell) => this.end(error, tell ? { error } : undefined) });
    const router = new Router(link, this.caller, {
      call: (request) => (this.handshake.pending ? Promise.resolve(needsHandshake('a call')) : this.server.serve(request)),
      handshake: (id, hello) => this.handshake.answer(id, hello),
      notification: (request, size) => this.#notification(request, size),
    });
    const framer = new Framer(link.limits.message, {
      framed: () => link.remote !== undefined,
      line: (text) => router.line(text),
      oversized: (start) => router.oversized(start),
      credit: (id, count) => this.streams.writers.get(id)?.grant(count),
      data: (id, length) => this.streams.readers.get(id)?.admit(length),
    });
    transport.receive({
      data: (bytes) => link.error ?? framer.push(bytes),
      end: (half) => {
        const lost = new KernelError('closed', 'the connection was lost');
        if (!half || link.remote || link.holding || link.error) return this.end(lost);
        framer.finish();
        this.caller.end(lost);
        const callOff = after(lingerMs, () => this.end(lost));
        void router.answered().then(() => this.end(lost)).finally(callOff);
      },
    });
  }

  /** With a farewell, the other side is told first, unless it is a plain peer. */
  end(error: KernelError, farewell?: { error?: KernelError }): void {
    const { link } = this;
    if (link.error) return;
    if (farewell && (link.remote || link.holding)) link.control('rpc.close', farewell.error && { error: encodeError(farewell.error) });
    link.close(error);
    this.caller.end(error);
    this.server.end(error);
    this.streams.end(error);
    this.onEnd.tell();
  }

  #notification(request: Request, size: number): boolean {
    const deliver = (step: () => Promise<unknown> | void) => {
      if (this.inbox.add(size, step)) return;
      const error = new KernelError('closed', `more than the limit of ${maxBacklog} characters waited for a notification's handler`);
      this.end(error, { error });
    };
    if (request.method.startsWith('rpc.')) return !this.link.remote || this.#control(request, deliver);
    if (!this.handshake.pending) deliver(() => this.server.serve(request));
    return true;
  }

  /** Returns false if the parameters are malformed. An unknown method is ignored, so that a later version can add some. */
  #control({ method, params, paramsText }: Request, deliver: (step: () => void) => void): boolean {
    const { id, name, cursor, payload, revision, meta, error } = isObject(params) ? params : {};
    const failure = error == null ? undefined : decodeError(error);
    switch (method) {
      case 'rpc.cancel':
        this.server.cancel(members(paramsText).get('id') ?? '');
        return typeof params === 'object' && !Array.isArray(params);
      case 'rpc.event':
        if (!isText(id) || typeof name !== 'string' || !isText(cursor)) return false;
        deliver(() => this.onEvent.tell({ event: name, payload: payload ?? null, eventId: id ?? '', ...(cursor != null && { cursor }) }));
        return true;
      case 'rpc.revoked':
        if (typeof name !== 'string' || typeof revision !== 'number') return false;
        this.handshake.revoke(name, revision);
        deliver(() => this.onRevoked.tell(name, revision));
        return true;
      case 'rpc.close':
        this.end(closedBy(failure));
        return true;
      case 'rpc.stream.open':
        if (isStreamId(id)) this.#accept(id, meta, deliver);
        return isStreamId(id);
      case 'rpc.stream.end':
        if (isStreamId(id)) this.streams.readers.get(id)?.finish(failure ?? null);
        return isStreamId(id);
      case 'rpc.stream.cancel':
        if (isStreamId(id)) this.streams.writers.get(id)?.abandon(failure ?? new KernelError('canceled', 'the reader gave up'));
        return isStreamId(id);
      default:
        return true;
    }
  }

  #accept(id: number, meta: unknown, deliver: (step: () => void) => void): void {
    try {
      const reader = this.streams.accept(id, meta);
      if (reader) deliver(() => this.onStream.tell(reader.streamId, reader.meta));
    } catch (thrown) {
      this.end(thrown as KernelError, { error: thrown as KernelError });
    }
  }
}

function closedBy(cause?: KernelError): KernelError {
  if (cause?.code === 'HANDSHAKE_REJECTED') return cause;
  return new KernelError('closed', `the peer closed the connection${cause ? `: ${cause.message}` : ''}`, { cause });
}
