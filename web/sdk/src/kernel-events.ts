// What a Kernel tells its page: the lifecycle events, and the types of the stream handlers.
import type { Bytes } from './bytes.ts';

/** How a program ended: its exit code, null if a signal killed it, or why that is not known. */
export type ExitResult = { Ok: number | null } | { Err: string };

/** The data of each kind of event. Every id is as the sandbox's programs see it. */
export interface KernelEventData {
  SessionStarted: { sid: number; stream_id: number; piped: boolean; argv: string[] };
  SessionEnded: { sid: number; result: ExitResult };
  ProcessStarted: { sid: number; pid: number; parent_pid: number; pgid: number; argv: string[] };
  ProcessExited: { sid: number; pid: number; result: ExitResult };
}

/** An event has exactly one key, its kind. */
export type KernelEvent = Partial<KernelEventData>;

/** Takes a piece of output. If it returns a promise, the next piece waits for that. */
export type OutputHandler = (stream: number, data: Bytes) => unknown;

/** Gives a session's next input, or null for its end. */
export type InputHandler = (stream: number) => Promise<Uint8Array | null>;

/** The page's handlers. One that throws is reported, and stops nothing else. */
export class Handlers {
  readonly listeners: ((event: KernelEvent) => void)[] = [];
  stdout?: OutputHandler;
  stderr?: OutputHandler;
  stdin?: InputHandler;
  closed?: (stream: number) => void;
  error = (error: unknown) => console.error('berth Kernel:', error);

  emit(event: KernelEvent): void {
    for (const listener of [...this.listeners]) void this.guard(() => listener(event));
  }

  /** Calls a handler at once, and resolves with its result, or with undefined if it fails. */
  async guard<T>(handler: () => T): Promise<Awaited<T> | undefined> {
    try {
      return await handler();
    } catch (error) {
      this.error(error);
      return undefined;
    }
  }
}
