// Keeps one WebSocket connection to a daemon, and makes another when it is lost.
import { asKernelError, KernelError } from './errors.ts';
import { Listeners, Scope } from './scope.ts';
import { KernelSession } from './session.ts';
import { after, type Patience, watch } from './time.ts';
import type { SocketLike } from './wire/transport.ts';

export interface ClientOptions {
  /** The daemon's address, with http, https, ws or wss. Only its origin counts. By default it is this page's. */
  url?: string;
  /** A page that has signed in needs none. */
  token?: string;
}

/** `waiting` lasts from a failure until there is a connection again. `unauthorized` and `closed` are final. */
export type ClientState = 'connecting' | 'open' | 'waiting' | 'unauthorized' | 'closed';

const firstDelayMs = 100;
const longestDelayMs = 5000;
/** How long the daemon has to answer a handshake, or a check that it is still there. */
const answerMs = 10_000;
/** On a slow link, a stream that floods puts one window ahead of every reply. */
const limits = { window: 256 << 10 };

function originOf(url: string | undefined = globalThis.location?.origin): string {
  const address = url?.replace(/^ws/i, 'http') ?? '';
  if (/^https?:\/\//i.test(address) && URL.canParse(address)) return new URL(address).origin;
  throw new KernelError('invalid_argument', "the client needs the daemon's url, such as http://127.0.0.1:PORT; `berth web` prints it");
}

async function openSocket(url: string, protocols: string[]): Promise<SocketLike> {
  if (typeof WebSocket !== 'undefined') return new WebSocket(url, protocols);
  const name = 'ws'; // Node 20 has no WebSocket. Bundlers do not follow a variable.
  const ws = (await import(/* @vite-ignore */ name)) as { WebSocket: new (url: string, protocols: string[]) => SocketLike };
  return new ws.WebSocket(url, protocols);
}

export class Connector {
  state: ClientState = 'connecting';
  readonly onState = new Listeners<[ClientState]>();
  readonly origin: string;
  readonly #token?: string;
  readonly #scope = new Scope();
  /** The connection that is open, or being made. */
  #session?: KernelSession;
  /** Why there will be no other. */
  #error?: KernelError;
  #delayMs = firstDelayMs;
  /** Cuts short the wait before the next attempt. */
  #hurry?: () => void;

  constructor({ url, token }: ClientOptions) {
    this.origin = originOf(url);
    this.#token = token;
    for (const [target, type] of typeof document === 'undefined' ? [] : ([[window, 'online'], [document, 'visibilitychange']] as const)) {
      const wake = () => void (document.hidden || this.#wake());
      target.addEventListener(type, wake);
      this.#scope.add(() => target.removeEventListener(type, wake));
    }
    queueMicrotask(() => void this.#run().catch((thrown) => this.#finish('closed', asKernelError(thrown))));
  }

  /** Returns the open connection, as soon as there is one. */
  connection(patience: Patience): Promise<KernelSession> {
    return new Promise((resolve, reject) => {
      const scope = new Scope();
      const settle = (outcome: KernelSession | KernelError) => {
        scope.dispose();
        if (outcome instanceof KernelError) reject(outcome);
        else resolve(outcome);
      };
      const look = () => {
        if (this.#error) settle(this.#error);
        else if (this.state === 'open' && this.#session && !this.#session.closed) settle(this.#session);
      };
      scope.add(watch(`connecting to the berth daemon at ${this.origin}`, patience, settle));
      scope.add(this.onState.add(look));
      look();
    });
  }

  close(): void {
    this.#finish('closed', new KernelError('closed', 'the client is closed'));
  }

  async #run(): Promise<void> {
    if (this.#token !== undefined && !/^[\w.~+-]+$/.test(this.#token)) return this.#refuse();
    while (!this.#error) {
      const wasOpen = await this.#connect();
      if (!wasOpen && !this.#error && (await this.#signedOut())) this.#refuse();
      if (this.#error) return;
      this.#set('waiting');
      await this.#rest();
    }
  }

  /** Makes a connection, and returns when it is over, with whether it had opened. */
  async #connect(): Promise<boolean> {
    const protocols = this.#token === undefined ? [] : ['berth', `berth.token.${this.#token}`];
    const socket = await openSocket(`${this.origin.replace('http', 'ws')}/wire`, protocols);
    const session = (this.#session = new KernelSession(socket, { name: '@berth/sdk', handshakeTimeoutMs: answerMs }, limits));
    const over = new Promise<void>((resolve) => session.scope.add(resolve));
    session.onPeerClose(() => queueMicrotask(() => session.dispose())); // after the application's own listeners
    if (this.#error) session.dispose();
    const opened = await session.handshake().then(() => !session.closed, () => false);
    if (!opened) session.dispose();
    else {
      this.#delayMs = firstDelayMs;
      this.#set('open');
    }
    await over;
    return opened;
  }

  /** A browser does not say why a WebSocket was refused, so this asks. */
  async #signedOut(): Promise<boolean> {
    const token = this.#token;
    const proof: RequestInit = token === undefined ? { credentials: 'include' } : { headers: { authorization: `Bearer ${token}` } };
    const life = new AbortController();
    const stops = [this.#scope.add(() => life.abort()), after(answerMs, () => life.abort())];
    const answer = await fetch(`${this.origin}/whoami`, { ...proof, signal: life.signal }).catch(() => undefined);
    await answer?.text().catch(() => undefined);
    stops.forEach((stop) => stop());
    return answer?.status === 401 || answer?.status === 429; // the latter after many wrong credentials
  }

  async #rest(): Promise<void> {
    await new Promise<void>((resume) => {
      const callOff = after(this.#delayMs * (0.5 + Math.random() / 2), () => this.#hurry?.());
      this.#hurry = this.#scope.add(() => {
        callOff();
        resume();
      });
    });
    this.#delayMs = Math.min(2 * this.#delayMs, longestDelayMs);
  }

  /** After a sleep or a change of network, a connection can be dead without having been closed. */
  #wake(): void {
    const session = this.#session;
    this.#hurry?.();
    if (this.state !== 'open') return;
    session?.call('daemon.status', {}, { deadlineMs: answerMs }).catch((thrown) => {
      if (asKernelError(thrown).code === 'OPERATION_DEADLINE') session.dispose();
    });
  }

  #refuse(): void {
    const why = this.#token === undefined ? 'needs a sign-in or a token' : 'does not accept this token';
    this.#finish('unauthorized', new KernelError('unauthorized', `the berth daemon at ${this.origin} ${why}; \`berth web\` gives one`));
  }

  #finish(state: ClientState, error: KernelError): void {
    if (this.#error) return;
    this.#error = error;
    this.#session?.dispose();
    this.#scope.dispose();
    this.#set(state);
  }

  #set(state: ClientState): void {
    if (state !== this.state) this.onState.tell((this.state = state));
  }
}
