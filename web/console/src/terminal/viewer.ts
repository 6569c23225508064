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
const isLost = (session: Session) => session.status === 'unknown';
/** Ctrl-C and Ctrl-Z. */
const interrupts = ['\x03', '\x1a'];
/** How long an interrupt gets to take effect, before the viewer skips ahead to see it. */
const interruptMs = 50;
/** So much output, so soon after an interrupt, is a flood that was already on its way. */
const floodBytes = 64 << 10, floodMs = 2000;
/** The rows of scrollback that a viewer takes when it skips ahead. The whole of it would delay the screen. */
const skipScrollback = 1000;

export class Viewer {
  readonly feed: Feed;
  readonly driving: Store<boolean>;
  /** Whether the next character is sent as with Ctrl held. */
  readonly ctrl = new Store(false);
  readonly display: Display;
  /** It only ever watches, and has no input. */
  readonly readOnly: boolean;
  #session: Session;
  /** The sizes that this viewer has asked for. Any other one is another viewer's doing. */
  readonly #asked = new Set<string>();
  #input?: Input;
  /** Resolves when all that was typed so far has left the page. */
  #sent = Promise.resolve();
  #id?: number;
  #telling = Promise.resolve();
  /** The last interrupt, and the output that has come since. */
  #interrupt?: { at: number; bytes: number };
  #skipping = false;

  constructor(display: Display, session: Session, driving: boolean, life: AbortSignal, readOnly: boolean) {
    this.readOnly = readOnly;
    this.display = display;
    this.#session = session;
    this.driving = new Store(driving);
    this.feed = new Feed((...args) => this.#attach(...args), life);
    display.onChange = () => this.#refit();
    display.term.onData((text) => this.#type(text));
    display.term.onBinary((text) => this.#send(Uint8Array.from(text, (byte) => byte.charCodeAt(0))));
    display.term.onKey(() => queueMicrotask(() => this.drive(true))); // once the key has been sent
    display.term.onWriteParsed(() => this.driving.get() || display.revealEnd());
    life.addEventListener('abort', onEvent(({ type, sessionId, data }) => {
      if (type !== 'session.resized' || sessionId !== session.id || this.#asked.has(nameOf(data as Size))) return;
      this.#session = { ...this.#session, ...(data as Size) };
      this.drive(false);
    }));
    this.feed.restart();
  }

  /** Tells of the session as it is now. */
  update(session: Session): void {
    const replaced = session.run !== this.#session.run || isLost(session) !== isLost(this.#session);
    const resized = !this.driving.get() && nameOf(session) !== nameOf(this.display.term);
    this.#session = session;
    if (replaced || (resized && session.status === 'running')) this.feed.restart();
  }

  drive(driving: boolean): void {
    if (this.readOnly || driving === this.driving.get()) return;
    this.driving.set(driving);
    this.#asked.clear();
    this.feed.restart(); // the viewer that attached last sets the size, and a repaint suits the new one
  }

  /** Sizes the display, and describes it for the holder. */
  #view(): Omit<Params<'session.view'>, 'session' | 'viewer'> {
    if (this.readOnly || (!this.driving.get() && this.#session.status === 'running')) {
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
    const maxScrollback = this.#skipping ? skipScrollback : undefined;
    this.#skipping = false;
    this.#interrupt = undefined;
    if (isLost(this.#session)) return this.#showRemains(signal, opened);
    // What is typed from here on waits in the stream, and is lost with it. Nothing is ever sent twice.
    const input = (this.#input = this.readOnly ? undefined : wire.openOutboundStream({}));
    const close = () => {
      void this.#sent.then(() => input?.fail());
      if (this.#input === input) this.#input = this.#id = undefined;
    };
    signal.addEventListener('abort', close);
    try {
      const params = { session: this.#session.id, input: input && Number(input.streamId), maxScrollback, ...this.#view() };
      const { viewer, stdout } = (await wire.call('session.attach', params)) as Attachment; // not aborted, or its stream would leak
      if (!signal.aborted) {
        this.#id = viewer;
        opened();
        this.display.clear();
        this.#refit(); // the box may have changed meanwhile
      }
      await drain(wire, stdout.stream, signal, (bytes) => this.#show(bytes));
    } finally {
      close();
    }
  }

  /** On a slow link the display keeps up with a flood, which then shows only in what follows an interrupt. */
  #show(bytes: Uint8Array): Promise<void> {
    const last = this.#interrupt;
    if (last && performance.now() - last.at < floodMs && (last.bytes += bytes.length) >= floodBytes) void this.#skipAhead();
    return this.display.write(bytes);
  }

  /** A lost session takes no viewers, but the daemon can rebuild its screen from the log. */
  async #showRemains(signal: AbortSignal, opened: () => void): Promise<void> {
    const { text } = await berth.call('session.screen', { session: this.#session.id, ansi: true, join: true }, { signal });
    opened();
    this.#view();
    this.display.clear();
    this.display.term.write(text.replaceAll('\n', '\r\n'));
  }

  #type(text: string): void {
    if (this.ctrl.get() && text.length === 1) {
      this.ctrl.set(false);
      if (/[ @-_a-z]/.test(text)) text = String.fromCharCode(text.charCodeAt(0) & 0x1f);
    }
    this.#send(new TextEncoder().encode(text));
    if (!interrupts.includes(text)) return;
    if (this.display.behind) void this.#skipAhead();
    else this.#interrupt = { at: performance.now(), bytes: 0 };
  }

  /** Megabytes of a flood may be on their way here. A new viewer starts at the present screen instead. */
  async #skipAhead(): Promise<void> {
    const input = this.#input;
    this.#interrupt = undefined;
    await this.#sent;
    await new Promise((resume) => setTimeout(resume, interruptMs));
    if (!input || input !== this.#input) return;
    this.#skipping = true;
    this.feed.restart();
  }

  #send(bytes: Uint8Array): void {
    const input = this.#input;
    // Where the input breaks, so does the output, and the feed tells of that.
    if (input) this.#sent = this.#sent.then(() => input.write(bytes)).catch(() => {});
  }
}
