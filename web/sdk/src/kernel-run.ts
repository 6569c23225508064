// One session of a Kernel: its streams and its events, from SessionStarted until the daemon has forgotten it.
//
// The order is: SessionStarted; then output and process events, each in its own order; then SessionEnded, once
// the handlers have been given the last byte. The stream closes when they have acknowledged that byte.
import type { Output, ProcessEvent, Session } from './api.ts';
import { asKernelError } from './errors.ts';
import type { ExitResult, Handlers } from './kernel-events.ts';
import type { Link } from './kernel-link.ts';
import type { OutboundStream } from './wire/outbound.ts';

export interface RunOptions {
  link: Link;
  handlers: Handlers;
  session: Session;
  stream: number;
  /** A place in the event log from before the session started. */
  cursor: number;
  /** Resolves when the files that the page has written so far are there. */
  written: () => Promise<unknown>;
}

/** How far one of the program's outputs has got. */
interface Progress {
  given: number;
  held: boolean;
}

export class Run {
  readonly sid: number;
  readonly stream: number;
  /** Resolves once the session has ended, its stream has closed and the daemon has removed it. */
  readonly done: Promise<void>;

  readonly #options: RunOptions;
  readonly #target: { session: string };
  readonly #stdout: Progress = { given: 0, held: false };
  readonly #stderr: Progress = { given: 0, held: false };
  readonly #processes = new Set<number>();
  readonly #failed = new AbortController();
  #input?: OutboundStream;
  #resized: Promise<unknown> = Promise.resolve();
  #exit?: Session;
  #polling = false;
  #hungUp = false;
  #ended = false;
  #closed = false;

  constructor(options: RunOptions) {
    this.#options = options;
    this.#target = { session: options.session.id };
    this.sid = options.session.innerPid ?? 0;
    this.stream = options.stream;
    this.done = Promise.all([this.#followStreams(), this.#followEvents()])
      .catch((error: unknown) => this.fail(asKernelError(error).message))
      .then(() => this.#try(options.link.call('session.remove', { ...this.#target, force: true })));
  }

  /** Whether SessionEnded has been told. */
  get ended(): boolean {
    return this.#ended;
  }

  hangup(): void {
    this.#hungUp = true;
    void this.#try(this.#options.link.call('session.stop', { ...this.#target, hangup: true }));
    queueMicrotask(() => this.#endIfDelivered());
  }

  resize(cols: number, rows: number): void {
    this.#resized = this.#resized.then(() => this.#try(this.#options.link.call('session.resize', { ...this.#target, cols, rows })));
  }

  /** Ends the session and closes its stream now, since nothing more can be learned of it. */
  fail(reason: string): void {
    this.#failed.abort();
    this.#end({ Err: reason });
    this.#close();
  }

  /** Starts asking for input, if there is a handler and that has not begun. */
  poll(): void {
    if (this.#polling || !this.#input || !this.#options.handlers.stdin) return;
    this.#polling = true;
    void this.#feed(this.#input);
  }

  /** Reports the failure of a call that nobody waits for, unless it merely came after the end. */
  async #try(call: Promise<unknown>): Promise<void> {
    try {
      await call;
    } catch (error) {
      if (!this.#options.link.cameTooLate(error)) this.#options.handlers.error(error);
    }
  }

  async #followStreams(): Promise<void> {
    const { link } = this.#options;
    const input = link.upload();
    try {
      const { stdout, stderr } = await link.call('session.attach', { ...this.#target, raw: true, input: Number(input.streamId) });
      this.#input = input;
      this.poll();
      await Promise.all([this.#deliver(stdout, false), stderr && this.#deliver(stderr, true)]);
      this.#close();
    } finally {
      input.fail();
    }
  }

  /** Hands one output to its handler, and acknowledges each piece once the handler has taken it. */
  async #deliver(output: Output, stderr: boolean): Promise<void> {
    const { link, handlers } = this.#options;
    const progress = stderr ? this.#stderr : this.#stdout;
    const acknowledge = latestOnly((offset: number) => this.#try(link.call('session.ack', { ...this.#target, stderr, offset })));
    for await (const data of link.download(output.stream)) {
      if (this.#closed) return;
      progress.given += data.length;
      progress.held = true;
      const taken = handlers.guard(() => (stderr ? handlers.stderr : handlers.stdout)?.(this.stream, data));
      this.#endIfDelivered();
      await taken;
      progress.held = false;
      acknowledge(progress.given);
    }
  }

  async #feed(input: OutboundStream): Promise<void> {
    const { handlers, written } = this.#options;
    while (!this.#closed) {
      const data = await handlers.guard(async () => {
        const given = await handlers.stdin?.(this.stream);
        if (given === null || given instanceof Uint8Array) return given;
        throw new TypeError('the onStreamIn handler must resolve with a Uint8Array, or with null for the end of input');
      });
      // What is typed may speak of a file or a size that the page has just set.
      await Promise.all([written(), this.#resized]);
      if (this.#closed) return;
      if (!data) return input.end();
      if (data.length === 0) await new Promise((resolve) => setTimeout(resolve)); // or a handler that never waits would freeze the page
      try {
        await input.write(data);
      } catch {
        return; // the program has closed its input, or has ended
      }
    }
  }

  async #followEvents(): Promise<void> {
    const { link } = this.#options;
    for (let after = this.#options.cursor; ; ) {
      const page = await link.call('events.list', { ...this.#target, after, wait: true }, this.#failed.signal);
      for (const { type, data } of page.events) {
        if (this.#ended) return;
        if (type === 'process.started' || type === 'process.exited') this.#tell(type, data as ProcessEvent);
        if (type === 'session.lost') throw new Error('the session was lost with its holder');
        if (type === 'session.ended') {
          this.#exit = data as Session;
          return this.#endIfDelivered();
        }
      }
      after = page.cursor;
    }
  }

  #tell(type: 'process.started' | 'process.exited', process: ProcessEvent): void {
    const { innerPid: pid = 0, innerParentPid: parent_pid = 0, innerPgid: pgid = 0, argv, exitCode, signal } = process;
    if (type === 'process.started') {
      this.#processes.add(pid);
      this.#options.handlers.emit({ ProcessStarted: { sid: this.sid, pid, parent_pid, pgid, argv } });
    } else {
      this.#exited(pid, exitCode != null || signal ? { Ok: exitCode ?? null } : { Err: 'how the process ended was not seen' });
    }
  }

  #exited(pid: number, result: ExitResult): void {
    if (this.#processes.delete(pid)) this.#options.handlers.emit({ ProcessExited: { sid: this.sid, pid, result } });
  }

  /** After a hang-up, a handler that is holding output back does not hold the end back too. */
  #endIfDelivered(): void {
    const exit = this.#exit;
    const delivered = ({ given, held }: Progress, length: number) => given >= length || (held && this.#hungUp) || this.#closed;
    if (exit && delivered(this.#stdout, exit.outputBytes) && delivered(this.#stderr, exit.stderrBytes)) this.#end({ Ok: exit.exitCode });
  }

  #end(result: ExitResult): void {
    if (this.#ended) return;
    this.#ended = true;
    for (const pid of this.#processes) this.#exited(pid, 'Err' in result ? result : { Err: 'how the process ended was not seen' });
    this.#options.handlers.emit({ SessionEnded: { sid: this.sid, result } });
  }

  #close(): void {
    if (this.#closed) return;
    this.#closed = true;
    this.#endIfDelivered();
    const { handlers } = this.#options;
    void handlers.guard(() => handlers.closed?.(this.stream));
  }
}

/** Returns a function that has one send under way at a time, and skips the values that a newer one has overtaken. */
function latestOnly<T>(send: (value: T) => Promise<void>): (value: T) => void {
  let sending = Promise.resolve();
  let latest: T;
  return (value) => {
    latest = value;
    sending = sending.then(() => (value === latest ? send(value) : undefined));
  };
}
