// What following does when the log's answer is a failure.
import { expect, onTestFinished, test, vi } from 'vitest';
import { follow } from '../src/follow.ts';
import { type EventPage, type EventsParams, KernelError } from '../src/index.ts';

/** A log that ends at cursor 50, and whose first read fails. The next gives the event after its cursor, and the third waits. */
function log(code: string) {
  let reads = 0;
  return {
    recent: () => Promise.resolve({ events: [], cursor: 50 }),
    list: ({ after = 0 }: EventsParams) =>
      new Promise<EventPage>((resolve, reject) => {
        if (++reads === 1) reject(new KernelError(code, code, { retryable: false }));
        if (reads === 2) resolve({ events: [{ cursor: after + 1, type: 't', time: '', data: null }], cursor: after + 1 });
      }),
  };
}

test('an expired cursor ends it', async () => {
  await expect(follow(log('cursor_expired'), vi.fn(), { after: 3 }).done).rejects.toMatchObject({ code: 'EVENT_CURSOR_EXPIRED' });
});

test('with onGap it goes on from now', async () => {
  const onGap = vi.fn();
  expect(await new Promise((listener) => follow(log('cursor_expired'), listener, { after: 3, onGap }))).toMatchObject({ cursor: 51 });
  expect(onGap).toHaveBeenCalledOnce();
});

test('after a passing failure it goes on from the same cursor', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const listener = vi.fn();
  follow(log('internal'), listener, { after: 3 });
  await vi.runAllTimersAsync();
  expect(listener.mock.calls).toMatchObject([[{ cursor: 4 }]]);
});
