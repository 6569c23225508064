// Idempotency keys: calls with one key share one run of the handler.
import { KernelError } from '../errors.ts';

const maxKey = 128;
const maxResults = 1024;
const maxStoredChars = 32 << 20;

export const keyRule = `an idempotency key must be a string of 1 to ${maxKey} characters`;
export const isKey = (key: unknown): key is string =>
  typeof key === 'string' && key !== '' && key.length <= 2 * maxKey && [...key].length <= maxKey;

/** A result's text, or the failure. */
export type Answer = string | KernelError;

interface Run {
  content: string;
  /** Aborts when the last of its callers has gone. */
  life: AbortController;
  callers: number;
  answer: Promise<Answer>;
}

export class Keys {
  readonly #running = new Map<string, Run>();
  /** Oldest first. */
  readonly #results = new Map<string, { content: string; result: string }>();
  #storedChars = 0;

  get running(): number {
    return this.#running.size;
  }

  /** Answers one call, which may leave early through its signal. `start` never rejects. */
  async share(key: string, content: string, signal: AbortSignal, start: (signal: AbortSignal) => Promise<Answer>): Promise<Answer> {
    const left = new Promise<Answer>((leave) => signal.addEventListener('abort', () => leave(signal.reason as KernelError)));
    while (!signal.aborted) {
      const known = this.#results.get(key) ?? this.#running.get(key);
      if (known && known.content !== content) {
        return new KernelError('conflict_operation', `idempotency key ${JSON.stringify(key)} was already used for a different call`);
      }
      if (known && 'result' in known) return known.result;
      const run = known ?? this.#start(key, content, start);
      const abandoned = run.life.signal.aborted;
      run.callers++;
      const answer = await Promise.race([run.answer, left]);
      if (--run.callers === 0 && signal.aborted) run.life.abort(signal.reason);
      // An abandoned run's failure is not this call's, so it tries again.
      if (!abandoned || typeof answer === 'string') return answer;
    }
    return signal.reason as KernelError;
  }

  #start(key: string, content: string, start: (signal: AbortSignal) => Promise<Answer>): Run {
    const life = new AbortController();
    const answer = start(life.signal).then((answer) => {
      this.#running.delete(key);
      if (typeof answer === 'string') this.#store(key, content, answer);
      return answer;
    });
    const run = { content, life, callers: 0, answer };
    this.#running.set(key, run);
    return run;
  }

  #store(key: string, content: string, result: string): void {
    this.#results.set(key, { content, result });
    this.#storedChars += content.length + result.length;
    for (const [oldest, stored] of this.#results) {
      if (this.#results.size <= maxResults && this.#storedChars <= maxStoredChars) break;
      this.#results.delete(oldest);
      this.#storedChars -= stored.content.length + stored.result.length;
    }
  }
}
