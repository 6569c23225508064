// The SDK's rows of docs/limits.md, at and over their limits.
import { expect, onTestFinished, test, vi } from 'vitest';
import { limit } from '../../e2e/limit.ts';
import { Client } from '../src/index.ts';
import { deferred, pair } from './setup.ts';

test('stored results make way by their number and their size', async () => {
  async function remembers(calls: number, size: number) {
    const { host, plugin } = pair();
    const handler = vi.fn(() => 'x'.repeat(size));
    host.handle('m', handler);
    for (let i = 0; i <= calls; i++) await plugin.call('m', null, { idempotencyKey: String(i % calls) });
    return handler.mock.calls.length === calls;
  }
  const row = "a session's stored results of keyed calls";
  expect([await remembers(limit(row), 1), await remembers(limit(row) + 1, 1)]).toEqual([true, false]);
  expect([await remembers(8, limit(row, 1) / 8 - 100), await remembers(8, limit(row, 1) / 8)]).toEqual([true, false]);
});

test('keyed handlers are refused beyond their number', async () => {
  const most = limit('keyed handlers in progress');
  const { host, plugin } = pair({ limits: { calls: 2 * most } });
  const gate = deferred();
  host.handle('wait', () => gate.promise);
  const call = (key: number) => plugin.call('wait', null, { idempotencyKey: String(key) });
  const running = Array.from({ length: most }, (_, key) => call(key));
  await expect(call(most)).rejects.toThrow(String(most));
  gate.resolve();
  await Promise.all(running);
});

test('a client offers its window, and connects again when it gets no handshake', async () => {
  const sockets: Silent[] = [];
  class Silent extends EventTarget {
    readyState = 1;
    sent = '';
    constructor() {
      super();
      sockets.push(this);
      queueMicrotask(() => this.dispatchEvent(new Event('open')));
    }
    send(data: string | Uint8Array) {
      this.sent += typeof data === 'string' ? data : new TextDecoder().decode(data);
    }
    close() {
      this.readyState = 3;
    }
  }
  vi.useFakeTimers();
  vi.stubGlobal('WebSocket', Silent);
  vi.stubGlobal('fetch', () => Promise.reject(new Error('offline')));
  const client = new Client({ url: 'http://berth.test', token: 't' });
  onTestFinished(() => {
    client.close();
    vi.useRealTimers();
    vi.unstubAllGlobals();
  });
  void client.daemon.status({}).catch(() => undefined);
  await vi.advanceTimersByTimeAsync(limit("a Client's wait for a handshake, or for a check of its connection") - 1);
  expect(sockets.map(({ readyState }) => readyState)).toEqual([1]);
  expect(sockets[0]?.sent).toContain(`"window":${limit("a Client's stream window")}`);
  await vi.advanceTimersByTimeAsync(1000);
  expect(sockets.map(({ readyState }) => readyState)).toEqual([3, 1]);
});
