// Kernel gives a page a machine of its own: an empty sandbox that lasts as long as the page's connection.
import { type Bytes, concat } from './bytes.ts';
import { KernelError } from './errors.ts';
import { Handlers, type InputHandler, type KernelEvent, type OutputHandler } from './kernel-events.ts';
import { Link } from './kernel-link.ts';
import { Run } from './kernel-run.ts';

export type { ExitResult, InputHandler, KernelEvent, KernelEventData, OutputHandler } from './kernel-events.ts';

export interface KernelOptions {
  /** Signs in where there is no cookie. */
  token?: string;
}

/** Each takes up to two of a connection's 256 streams. */
const MAX_SESSIONS = 120;

/** Stands in for the owner's login environment, of which a Kernel takes nothing. The variable is HOME=/root. */
const inherit = { env: [btoa('HOME=/root')], umask: 0o022 };

interface Machine {
  link: Link;
  sandbox: string;
}

export class Kernel {
  readonly #url: string;
  readonly #token: string | undefined;
  readonly #handlers = new Handlers();
  readonly #runs = new Set<Run>();
  #machine?: Promise<Machine>;
  #closing?: Promise<void>;
  /** The last call that was made, and the last that writes. Neither rejects. */
  #queue: Promise<unknown> = Promise.resolve();
  #written: Promise<unknown> = Promise.resolve();
  #streams = 0;

  /** `kernelUrl` is any URL on berth's web server, such as `/kernel.js`. Nothing connects until `start`. */
  constructor(kernelUrl: string | URL, options?: string | KernelOptions) {
    this.#url = String(kernelUrl);
    this.#token = typeof options === 'string' ? options : options?.token;
  }

  /** Connects, and makes the sandbox. After a failure it may be called again. */
  async start(): Promise<void> {
    if (this.#closing) throw closed();
    await (this.#machine ??= this.#boot().catch((error: unknown) => {
      this.#machine = undefined;
      throw error;
    }));
  }

  /** Kills the programs, and resolves once the sandbox is deleted. Calls under way reject. */
  close(): Promise<void> {
    this.#closing ??= Promise.resolve(this.#machine).then(
      async (machine) => {
        this.#failRuns('the Kernel was closed');
        await machine?.link.close(closed(), machine.sandbox);
      },
      () => undefined,
    );
    return this.#closing;
  }

  /** Starts a program on a new terminal, or on pipes, and resolves with its pid, which is the session's id. */
  async run(argv: string[], env: string[], cwd: string, piped: boolean): Promise<number> {
    if (!Array.isArray(argv) || argv.length === 0) throw invalid('argv must be an array that starts with the program to run');
    const command = [...argv];
    const params = { command, env: parseEnv(env), cwd: absolute(cwd), mode: piped ? 'pipe' : 'tty' } as const;
    return this.#inTurn(async ({ link, sandbox }) => {
      if (this.#runs.size >= MAX_SESSIONS) {
        throw new KernelError('RESOURCE_LIMIT_EXCEEDED', `a Kernel has at most ${MAX_SESSIONS} sessions at once; hang one up first`);
      }
      const { cursor } = await link.call('events.recent', { limit: 0 });
      const session = await link.call('session.run', { ...params, in: sandbox, bare: true, lossless: true, trace: true, inherit });
      if (this.#closing) throw closed();
      const run = new Run({ link, session, cursor, stream: ++this.#streams, handlers: this.#handlers, written: () => this.#written });
      this.#runs.add(run);
      void run.done.then(() => this.#runs.delete(run));
      this.#handlers.emit({ SessionStarted: { sid: run.sid, stream_id: run.stream, piped: Boolean(piped), argv: command } });
      return run.sid;
    });
  }

  /** Ends a session as the closing of its terminal would. One that has ended is left alone. */
  hangup(sid: number): void {
    for (const run of this.#runs) if (run.sid === sid && !run.ended) run.hangup();
  }

  /** Resizes the terminal whose `stream_id` is `ttyId`. */
  resizeTty(ttyId: number, cols: number, rows: number): void {
    for (const run of this.#runs) if (run.stream === ttyId && !run.ended) run.resize(cols, rows);
  }

  /** Writes a file and makes its folders, ahead of every later call and keystroke. A failure goes to `onError`. */
  writeFile(path: string, data: Uint8Array): void {
    // The caller cannot know when it is free to use its array again, so that is copied.
    const write = async () => this.#write('sandbox.writeFile', path, new Uint8Array(bytes(data)));
    write().catch((error: unknown) => this.#handlers.error(error));
  }

  async readFile(path: string): Promise<Bytes> {
    absolute(path);
    return this.#inTurn(async ({ link, sandbox }) => {
      const { stream = 0 } = await link.call('sandbox.readFile', { sandbox, path, stream: true });
      const pieces: Bytes[] = [];
      for await (const piece of link.download(stream)) pieces.push(piece);
      return concat(pieces);
    });
  }

  /** Extracts a tar archive, plain or gzip: all of it, or nothing. */
  async untar(path: string, data: Uint8Array): Promise<void> {
    await this.#write('sandbox.untar', path, bytes(data));
  }

  /** Adds a listener for the start and end of each session and process. */
  onProcessEvent(listener: (event: KernelEvent) => void): void {
    this.#handlers.listeners.push(listener);
  }

  onStreamOut(handler: OutputHandler): void {
    this.#handlers.stdout = handler;
  }

  onStreamErr(handler: OutputHandler): void {
    this.#handlers.stderr = handler;
  }

  onStreamIn(handler: InputHandler): void {
    this.#handlers.stdin = handler;
    for (const run of this.#runs) run.poll();
  }

  onStreamClosed(handler: (stream: number) => void): void {
    this.#handlers.closed = handler;
  }

  /** Sets who hears of the failures that no promise carries. By default that is `console.error`. */
  onError(handler: (error: unknown) => void): void {
    this.#handlers.error = handler;
  }

  async #boot(): Promise<Machine> {
    const link = await Link.open(this.#url, this.#token, (error) => this.#failRuns(error.message));
    try {
      return { link, sandbox: (await link.call('sandbox.create', { empty: true, ephemeral: true, inherit })).id };
    } catch (error) {
      await link.close(closed());
      throw error;
    }
  }

  #failRuns(reason: string): void {
    for (const run of this.#runs) run.fail(reason);
  }

  /** Runs a call after all those that were made before it. */
  #inTurn<T>(call: (machine: Machine) => Promise<T>): Promise<T> {
    const machine = this.#machine;
    const result = this.#queue.then(async () => {
      if (this.#closing) throw closed();
      if (!machine) throw invalid('the Kernel has not been started; call start() first');
      return call(await machine);
    });
    this.#queue = result.catch(() => undefined);
    return result;
  }

  #write(method: 'sandbox.writeFile' | 'sandbox.untar', path: string, data: Uint8Array): Promise<unknown> {
    absolute(path);
    const result = this.#inTurn(async ({ link, sandbox }) => {
      const content = link.upload();
      // Where the stream fails, the call says why.
      content.write(data).then(content.end, () => undefined);
      return link.call(method, { sandbox, path, input: Number(content.streamId) }).finally(() => content.fail());
    });
    this.#written = this.#queue;
    return result;
  }
}

const invalid = (message: string) => new KernelError('VALIDATION_FAILED', message);
const closed = () => new KernelError('OPERATION_ABORTED', 'the Kernel was closed; make a new one');

function absolute(path: string): string {
  if (typeof path !== 'string' || !path.startsWith('/')) throw invalid(`the path ${JSON.stringify(path)} must be absolute`);
  return path;
}

function bytes(data: Uint8Array | ArrayBuffer): Uint8Array {
  if (data instanceof ArrayBuffer) return new Uint8Array(data);
  if (!ArrayBuffer.isView(data)) throw invalid('the data must be a Uint8Array; TextEncoder makes one of text');
  return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
}

function parseEnv(env: string[]): Record<string, string> {
  if (!Array.isArray(env)) throw invalid('env must be an array of "NAME=value" strings');
  return Object.fromEntries(
    env.map((entry, index) => {
      const equals = typeof entry === 'string' ? entry.indexOf('=') : -1;
      if (equals < 1) throw invalid(`env[${index}] is not of the form "NAME=value"`);
      return [entry.slice(0, equals), entry.slice(equals + 1)];
    }),
  );
}
