// Follows the event log by its cursor, so that a lost connection skips and repeats nothing.
import type { Event, Methods } from './api.ts';
import { asKernelError } from './errors.ts';
import { guarded } from './scope.ts';
import { type Patience, pause } from './time.ts';

export interface FollowOptions {
  /** The cursor to start after; 0 is the log's start. By default it starts from now. */
  after?: number;
  /** Only the events of the session with this id. */
  session?: string;
  /** Only the types that start with one of these. */
  types?: string[];
  /** Not the types that start with one of these. */
  exclude?: string[];
  /** If events were removed before they were read, this is called and following goes on from now. Without it, `done` rejects. */
  onGap?: () => void;
}

export interface Following {
  /** Resolves once no later event can be missed. */
  readonly ready: Promise<void>;
  /** Resolves after `stop`, and rejects if following cannot go on. */
  readonly done: Promise<void>;
  readonly stop: () => void;
}

const retryMs = 1000;

export function follow(events: Methods<Patience>['events'], listener: (event: Event) => void, options: FollowOptions): Following {
  const { after, session, types, exclude, onGap } = options;
  const life = new AbortController();
  const { signal } = life;
  const now = async () => (await events.recent({ limit: 0, session }, { signal })).cursor;
  const unlessStopped = (error: unknown) => {
    if (!signal.aborted) throw error;
  };

  async function run(cursor: number): Promise<void> {
    while (!signal.aborted) {
      try {
        const page = await events.list({ after: cursor, wait: true, session, types, exclude }, { signal });
        for (const event of page.events) if (!signal.aborted) guarded(() => listener(event));
        cursor = page.cursor;
      } catch (thrown) {
        const error = asKernelError(thrown);
        if (error.wireCode === 'cursor_expired' && onGap) {
          cursor = await now();
          guarded(onGap);
        } else if (error.retryable || error.code === 'INTERNAL' || error.code === 'BACKEND_UNAVAILABLE') {
          await pause(error.retryAfterMs ?? retryMs); // reading again is always safe
        } else throw error;
      }
    }
  }

  const start = after === undefined ? now() : Promise.resolve(after);
  const ready = start.then(() => undefined, unlessStopped);
  const done = start.then(run).catch(unlessStopped);
  for (const promise of [ready, done]) promise.catch(() => undefined); // an application need not await either
  return { ready, done, stop: () => life.abort() };
}
