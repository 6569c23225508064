// Joins a display to a terminal session, as one of its viewers.
//
// A viewer either drives or watches. One that drives fills its box, and gives the session that size.
// One that watches takes the session's size, and changes nothing for anyone else.
import type { Attachment, KernelSession, Params, Session } from '@berth/sdk';
import { berth, onEvent } from '../lib/berth.ts';
import { Store } from '../lib/store.ts';
import type { Display, Size } from './display.ts';
import { drain, Feed } from './feed.ts';
import { reportOf } from './palette.ts';

type Input = ReturnType<KernelSession['openOutboundStream']>;

const nameOf = (size: Size) => `${size.cols}x${size.rows}`;
/** Ctrl-C and Ctrl-Z. */
const interrupts = ['\x03', '\x1a'];
/** How long an interrupt gets to take effect, before the viewer skips ahead to see it. */
const interruptMs = 50;

export class Viewer {
  readonly feed: Feed;
  readonly driving: Store<boolean>;
  /** Whether the next character is sent as with Ctrl held. */
  readonly ctrl = new Store(false);
  readonly display: Display;
  #session: Session;
  /** The sizes that this viewer has asked for. Any other one is another viewer's doing. */
  readonly #asked = new Set<string>();
  #input?: { stream: Input; sent: Promise<unknown> };
  #id?: number;
  #telling = Promise.resolve();

  constructor(display: Display, session: Session, driving: boolean, life: AbortSignal) {
    this.display = display;
    this.#session = session;
    this.driving = new Store(driving);
    this.feed = new Feed((...args) => this.#attach(...args), life);
    display.onChange = () => this.#refit();
    display.term.onData((text) => this.#type(text));
    display.term.onBinary((text) => this.#send(Uint8Array.from(text, (byte) => byte.charCodeAt(0))));
    display.term.onKey(() => this.drive(true));
    display.term.onWriteParsed(() => this.driving.get() || display.revealCursor());
    life.addEventListener('abort', onEvent(({ type, sessionId, data }) => {
      if (type !== 'session.resized' || sessionId !== session.id || this.#asked.has(nameOf(data as Size))) return;
      this.#session = { ...this.#session, ...(data as Size) };
      this.drive(false);
    }));
    this.feed.restart();
  }

  /** Tells of the session as it is now. */
  update(session: Session): void {
    const restarted = session.run !== this.#session.run;
    const resized = !this.driving.get() && nameOf(session) !== nameOf(this.display.term);
    this.#session = session;
    if (restarted || (resized && session.status === 'running')) this.feed.restart();
  }

  drive(driving: boolean): void {
    if (driving === this.driving.get()) return;
    this.driving.set(driving);
    this.#asked.clear();
    this.feed.restart(); // the viewer that attached last sets the size, and a repaint suits the new one
  }

  /** Sizes the display, and describes it for the holder. */
  #view(): Omit<Params<'session.view'>, 'session' | 'viewer'> {
    if (!this.driving.get() && this.#session.status === 'running') {
      this.display.shrinkTo(this.#session);
      return {};
    }
    const size = this.display.fill();
    this.#asked.add(nameOf(size));
    return { ...size, terminal: { colors: reportOf(this.display.term.options.theme ?? {}), modes: { 1016: true, 2026: true } } };
  }

  #refit(): void {
    const view = this.#view();
    // Calls run concurrently, so each waits for the last. One that fails is made good by the next attach.
    this.#telling = this.#telling.then(async () => {
      if (this.#id === undefined || !this.driving.get()) return;
      await berth.call('session.view', { session: this.#session.id, viewer: this.#id, ...view }).catch(() => {});
    });
  }

  async #attach(wire: KernelSession, signal: AbortSignal, opened: () => void): Promise<void> {
    // What is typed from here on waits in the stream, and is lost with it. Nothing is ever sent twice.
    const stream = wire.openOutboundStream({});
    this.#input = { stream, sent: Promise.resolve() };
    const input = this.#input;
    const close = () => {
      stream.fail();
      if (this.#input === input) this.#input = this.#id = undefined;
    };
    signal.addEventListener('abort', close);
    try {
      const params = { session: this.#session.id, input: Number(stream.streamId), ...this.#view() };
      const { viewer, stdout } = (await wire.call('session.attach', params)) as Attachment; // not aborted, or its stream would leak
      if (!signal.aborted) {
        this.#id = viewer;
        opened();
        this.display.clear();
        this.#refit(); // the box may have changed meanwhile
      }
      await drain(wire, stdout.stream, signal, (bytes) => this.display.write(bytes));
    } finally {
      close();
    }
  }

  #type(text: string): void {
    if (this.ctrl.get() && text.length === 1) {
      this.ctrl.set(false);
      if (/[ @-_a-z]/.test(text)) text = String.fromCharCode(text.charCodeAt(0) & 0x1f);
    }
    this.#send(new TextEncoder().encode(text));
    // Megabytes of a flood may be on their way here. A new viewer starts at the present screen instead.
    if (interrupts.includes(text) && this.display.behind) void this.#skipAhead();
  }

  async #skipAhead(): Promise<void> {
    const input = this.#input;
    await input?.sent;
    await new Promise((resume) => setTimeout(resume, interruptMs));
    if (input && input === this.#input) this.feed.restart();
  }

  #send(bytes: Uint8Array): void {
    const input = this.#input;
    // Where the input breaks, so does the output, and the feed tells of that.
    if (input) input.sent = input.sent.then(() => input.stream.write(bytes)).catch(() => {});
  }
}
