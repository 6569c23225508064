// Plays the transcripts that the Go peer passes too. wire/doc.go has their format.
import { readdirSync, readFileSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { KernelError, KernelSession, type KernelSessionOptions, type OutboundStream, type Receiver } from '../src/index.ts';

const folder = `${import.meta.dirname}/../../../wire/testdata`;
const names = readdirSync(folder).filter((name) => name.endsWith('.txtar'));
const json = (text = 'null'): unknown => JSON.parse(text);

/** Stands on both sides of one session: it is the connection and the application. */
class Player {
  readonly sent: string[] = [];
  readonly seen: string[] = [];
  readonly #session: KernelSession;
  readonly #writers = new Map<string, OutboundStream>();
  #receiver?: Receiver;
  #latest = new AbortController();

  constructor(options: string) {
    const { hello, limits, nonce } = json(options) as { hello?: KernelSessionOptions; limits?: object; nonce?: string };
    const session = new KernelSession(
      {
        receive: (receiver) => (this.#receiver = receiver),
        send: (bytes) => this.#record(Buffer.from(bytes)),
        close: () => this.sent.push('<< eof'),
      },
      { ...hello, expectNonce: nonce, autoHandshake: false },
      limits,
    );
    this.#session = session;
    let count = 0;
    session.handle('echo', (params) => params);
    session.handle('note', (params) => this.#see('note', params));
    session.handle('count', () => ++count);
    session.handle('large', () => 'x'.repeat(1000));
    const busy = new KernelError('busy', 'try later', { retryable: true, retryAfterMs: 1000, details: { queue: 3 } });
    session.handle('fail', () => Promise.reject(busy));
    session.handle('throw', () => Promise.reject(new Error('boom')));
    session.handle('slow', (_, { signal }) => new Promise((resolve, reject) => {
      setTimeout(resolve, 1000, 'done');
      signal.onabort = () => {
        this.seen.push('= aborted');
        reject(signal.reason as Error);
      };
    }));
    session.onEvent(({ eventId, event, cursor, payload }) => this.#see('event', { id: eventId, name: event, cursor, payload }));
    session.onCapabilityRevoked((name, revision) => this.seen.push(`= revoked ${name} ${revision}`));
    session.onInboundStream((id, meta) => this.#see(`stream ${id}`, Object.keys(meta).length > 0 ? meta : null));
  }

  async step(line: string): Promise<void> {
    const [mark, verb = '', ...args] = line.split(' ');
    const feed = (...parts: Buffer[]) => this.#receiver?.data(Buffer.concat(parts));
    const failed = (error: KernelError) => this.seen.push(`= ${verb} error ${error.wireCode}`);
    const header = (kind: number, count: number) => {
      const bytes = Buffer.alloc(9, kind);
      bytes.writeUInt32BE(Number(args[0]), 1);
      bytes.writeUInt32BE(count, 5);
      return bytes;
    };
    if (mark === '>') feed(Buffer.from(`${line.slice(2)}\n`));
    else if (verb === 'data') feed(header(0xfe, args[1]?.length ?? 0), Buffer.from(args[1] ?? ''));
    else if (verb === 'credit') feed(header(0xff, Number(args[1])));
    else if (verb === 'raw') feed(Buffer.from(json(args.join(' ')) as string));
    else if (verb === 'eof') this.#receiver?.end(true);
    else if (verb === 'wait') vi.advanceTimersByTime(Number(args[0]));
    else new Promise((resolve) => resolve(this.#act(verb, args))).catch(failed);
    await setImmediate();
  }

  #act(verb: string, [first = '', second, third = '']: string[]): unknown {
    const session = this.#session;
    const writer = this.#writers.get(first);
    const see = (value: unknown) => this.#see(verb, value);
    const actions: Record<string, () => unknown> = {
      handshake: () => session.handshake().then((hello) => see(hello.name)),
      call: () => {
        const [option, value] = third.split('=');
        const { signal } = (this.#latest = new AbortController());
        const options = option === 'timeout' ? { deadlineMs: Number(value) } : { idempotencyKey: value };
        return session.call(first, json(second), { signal, ...options }).then(see);
      },
      abort: () => this.#latest.abort(),
      close: () => session.dispose(),
      notify: () => session.notify(first, json(second)),
      emit: () => session.emitEvent(first, json(second), third || undefined),
      revoke: () => session.notifyCapabilityRevoked(first, Number(second)),
      grants: () => see(session.grants),
      open: () => {
        const opened = session.openOutboundStream(json(first) as Record<string, unknown>);
        this.#writers.set(opened.streamId, opened);
      },
      write: () => writer?.write(Buffer.from(second ?? '')).then(() => see(second?.length)),
      end: () => writer?.end(),
      fail: () => writer?.fail(new Error('broken')),
      cancel: () => session.getInboundStream(first)?.cancel(),
      read: async () => {
        const bytes = await session.getInboundStream(first)?.pull(Number(second));
        return bytes === null ? this.seen.push('= read end') : see(bytes && Buffer.from(bytes).toString());
      },
    };
    return actions[verb] ? actions[verb]() : this.seen.push(`unknown action ${verb}`);
  }

  #see(what: string, value: unknown): void {
    this.seen.push(`= ${what} ${JSON.stringify(value)}`);
  }

  #record(bytes: Buffer): void {
    if (bytes[0] === 0xff) this.sent.push(`<< credit ${bytes.readUInt32BE(1)} ${bytes.readUInt32BE(5)}`);
    else if (bytes[0] === 0xfe) this.sent.push(`<< data ${bytes.readUInt32BE(1)} ${bytes.toString('utf8', 9, 9 + bytes.readUInt32BE(5))}`);
    else this.sent.push(`< ${bytes.toString().replace(/\n$/, '')}`);
  }
}

/** JSON is compared as a value, without the text of its errors. */
function comparable(line: string): unknown {
  const start = line.search(/[[{]/);
  if (start < 0) return line;
  const blank = (name: string, value: unknown) => (name === 'message' && typeof value === 'string' ? '' : value);
  return [line.slice(0, start), JSON.parse(line.slice(start), blank)];
}

beforeEach(() => void vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] }));
afterEach(() => void vi.useRealTimers());

test('there are transcripts', () => expect(names).not.toEqual([]));

test.each(names)('%s', async (name) => {
  const [, options = '', script = ''] = readFileSync(`${folder}/${name}`, 'utf8').split(/^-- \w+ --\n/m);
  const want = script.split('\n').filter((line) => line !== '' && !line.startsWith('#'));
  const player = new Player(options);
  const got: string[] = [];
  for (const line of want.filter((line) => /^[>!]/.test(line))) {
    await player.step(line);
    got.push(line, ...player.sent.splice(0), ...player.seen.splice(0));
  }
  const values = (lines: string[]) => lines.map((line) => (/^[>!]/.test(line) ? line : comparable(line)));
  expect(want.length).toBeGreaterThan(0);
  expect(values(got)).toEqual(values(want));
});
