// Takes each line apart as JSON-RPC, hands it on, and sends the answers.
import { decodeError, isObject, KernelError, tooLarge } from '../errors.ts';
import type { Caller } from './caller.ts';
import { members, parse, parts, replyId, response } from './json.ts';
import { type Answer, isKey, keyRule } from './keys.ts';
import type { Link } from './link.ts';
import type { Request } from './server.ts';

export interface Destinations {
  call(request: Request): Promise<Answer>;
  handshake(id: string, hello: unknown): void;
  /** Returns false if the parameters are malformed. */
  notification(request: Request, size: number): boolean;
}

interface Reply {
  id: string;
  answer: Answer | Promise<Answer>;
}

const invalid = (why: string) => new KernelError('invalid_request', `invalid request: ${why}`);

export class Router {
  readonly #link: Link;
  readonly #caller: Caller;
  readonly #to: Destinations;
  readonly #unanswered = new Set<Promise<void>>();

  constructor(link: Link, caller: Caller, to: Destinations) {
    this.#link = link;
    this.#caller = caller;
    this.#to = to;
  }

  /** Resolves when every call that has arrived is answered. */
  async answered(): Promise<void> {
    await Promise.all(this.#unanswered);
  }

  line(text: string): void {
    if (/^[ \t\r]*$/.test(text)) return;
    const value = parse(text);
    if (value === undefined) return this.#link.refuse('null', new KernelError('parse_error', 'the line is not valid JSON'));
    if (Array.isArray(value)) return this.#batch(value, text);
    const reply = this.#message(value, text, false);
    if (reply?.answer instanceof KernelError) this.#link.refuse(reply.id, reply.answer);
    else if (reply) this.#track(this.#answer([reply], 'the response', (one) => one.join()));
  }

  /** Fails the call that an oversized line belongs to, on whichever side it was made, if its start tells which. */
  oversized(start: string): void {
    const found = members(start);
    const id = replyId(found.get('id'));
    const limit = this.#link.limits.message;
    if (found.has('method') || !(found.has('result') || found.has('error'))) this.#link.refuse(id, tooLarge('the message', limit));
    else this.#caller.settle(parse(id), { error: tooLarge('the response', limit) });
  }

  #batch(values: unknown[], text: string): void {
    const { calls } = this.#link.limits;
    if (values.length === 0) return this.#link.refuse('null', invalid('the batch is empty'));
    if (values.length > calls) {
      return this.#link.refuse('null', new KernelError('limit_exceeded', `the batch has more than the limit of ${calls} members`));
    }
    const replies = parts(text).flatMap((part, at) => this.#message(values[at], part, true) ?? []);
    if (replies.length > 0) this.#track(this.#answer(replies, 'the response to the batch', (all) => `[${all.join()}]`));
  }

  #message(value: unknown, text: string, inBatch: boolean): Reply | undefined {
    if (this.#link.error) return undefined;
    const message = isObject(value) ? value : {};
    if (!('method' in message) && ('result' in message || message.error != null)) {
      this.#caller.settle(message.id, message.error == null ? { result: message.result } : { error: decodeError(message.error) });
      return undefined;
    }
    const written = members(text);
    const id = replyId(written.get('id'));
    const fault = this.#fault(message);
    if (fault) return { id, answer: invalid(fault) };
    const request: Request = {
      id: 'id' in message ? id : undefined,
      method: message.method as string,
      params: message.params ?? null,
      paramsText: written.get('params') ?? 'null',
      timeoutMs: (message.timeoutMs ?? undefined) as number | undefined,
      key: (message.idempotencyKey ?? undefined) as string | undefined,
    };
    if (request.id === undefined) {
      if (this.#to.notification(request, text.length)) return undefined;
      return { id, answer: invalid(`the parameters of ${request.method} are malformed`) };
    }
    if (request.method !== 'rpc.handshake') return { id, answer: this.#to.call(request) };
    if (inBatch) return { id, answer: invalid('a handshake cannot be part of a batch') };
    this.#to.handshake(id, request.params);
    return undefined;
  }

  #fault({ jsonrpc, id, method, params, timeoutMs, idempotencyKey }: Record<string, unknown>): string | undefined {
    if (jsonrpc !== '2.0') return 'it must be an object with "jsonrpc": "2.0"';
    if (typeof method !== 'string') return 'the method must be a string';
    if (id != null && typeof id !== 'string' && typeof id !== 'number') return 'the id must be a string, a number or null';
    if (params != null && typeof params !== 'object' && !this.#link.remote) return 'the parameters must be an object or an array';
    if (timeoutMs != null && typeof timeoutMs !== 'number') return 'timeoutMs must be a number';
    if (idempotencyKey != null && !isKey(idempotencyKey)) return keyRule;
    return undefined;
  }

  async #answer(replies: Reply[], what: string, join: (responses: string[]) => string): Promise<void> {
    const responses: string[] = [];
    for (const { id, answer } of replies) responses.push(response(id, await answer));
    let line;
    try {
      line = this.#link.line(what, join(responses));
    } catch (error) {
      line = join(replies.map(({ id }) => response(id, error as KernelError)));
    }
    this.#link.send(line);
  }

  #track(answering: Promise<void>): void {
    this.#unanswered.add(answering);
    void answering.finally(() => this.#unanswered.delete(answering));
  }
}
