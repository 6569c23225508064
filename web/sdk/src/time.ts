// Timers, and the two ways in which a caller gives up.
import { KernelError } from './errors.ts';

/** setTimeout fires at once when it is asked for more. */
const longestTimerMs = 2 ** 31 - 1;

/** Returns a function that calls it off. */
export function after(ms: number, callback: () => void): () => void {
  let timer: ReturnType<typeof setTimeout>;
  const wait = (left: number) => {
    timer = left > longestTimerMs ? setTimeout(wait, longestTimerMs, left - longestTimerMs) : setTimeout(callback, left);
  };
  wait(ms);
  return () => clearTimeout(timer);
}

export interface Patience {
  signal?: AbortSignal;
  /** The time allowed, counted from now. There is no default. */
  deadlineMs?: number;
}

/** Calls giveUp when the signal aborts or the time is over, unless the returned function is called first. Throws if it is so already. */
export function watch(what: string, { signal, deadlineMs }: Patience, giveUp: (error: KernelError) => void): () => void {
  const aborted = () => new KernelError('canceled', `${what} was aborted`, { cause: signal?.reason });
  const late = () => new KernelError('deadline_exceeded', `${what} did not finish within ${deadlineMs} ms`);
  if (deadlineMs != null && (typeof deadlineMs !== 'number' || Number.isNaN(deadlineMs))) {
    throw new KernelError('invalid_argument', 'deadlineMs must be a number of milliseconds');
  }
  if (signal?.aborted) throw aborted();
  if (deadlineMs != null && deadlineMs <= 0) throw late();
  const onAbort = () => giveUp(aborted());
  const callOff = deadlineMs == null ? undefined : after(deadlineMs, () => giveUp(late()));
  signal?.addEventListener('abort', onAbort, { once: true });
  return () => {
    callOff?.();
    signal?.removeEventListener('abort', onAbort);
  };
}

/** Settles as work does, or fails as soon as the caller gives up. */
export function patiently<T>(what: string, patience: Patience, work: () => Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const stop = watch(what, patience, reject);
    void work().then(resolve, reject).finally(stop);
  });
}

export const pause = (ms: number): Promise<void> => new Promise((resume) => setTimeout(resume, ms));
