// Two sessions over a MessageChannel: calls, keys, events, grants and endings.
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { type EventEnvelope, KernelError, KernelSession, type Receiver } from '../src/index.ts';
import { aborted, deferred, pair } from './setup.ts';

describe('calls', () => {
  test('work both ways straight after construction', async () => {
    const { host, plugin } = pair();
    plugin.handle<{ a: number; b: number }>('add', ({ a, b }) => a + b);
    expect(await Promise.all([host.call('add', { a: 1, b: 2 }), plugin.call('echo', 'é🚢')])).toEqual([3, 'é🚢']);
    expect([host.instanceId, (await host.handshake()).instanceId]).toEqual(['h', 'p']);
  });

  test('a method has one handler at a time', async () => {
    const { host, plugin } = pair();
    const first = host.handle('m', () => 1);
    expect(() => host.handle('m', () => 2)).toThrow(expect.objectContaining({ code: 'VALIDATION_FAILED' }));
    first();
    await expect(plugin.call('m', {})).rejects.toMatchObject({ code: 'PROTOCOL_UNSUPPORTED', retryable: false });
    host.handle('m', () => 3);
    first();
    expect(await plugin.call('m', {})).toBe(3);
  });

  test.each([
    [new KernelError('NOT_FOUND', 'gone', { details: { a: 1 } }), { code: 'NOT_FOUND', wireCode: 'not_found', details: { a: 1 } }],
    [new KernelError('SERVICE_TIMEOUT', 'slow', { retryAfterMs: 5 }), { code: 'SERVICE_TIMEOUT', retryable: true, retryAfterMs: 5 }],
    [new KernelError('name_taken', 'taken', { details: 1n }), { code: 'SERVICE_ERROR', wireCode: 'name_taken', details: undefined }],
    [Object.assign(new Error('no'), { code: 'POLICY_DENIED' }), { code: 'POLICY_DENIED', message: 'no' }],
    [new Error('x'.repeat(900)), { code: 'INTERNAL', message: 'x'.repeat(500) }],
  ])('a thrown error arrives with its meaning: %#', async (thrown, want) => {
    const { host, plugin } = pair();
    host.handle('m', () => Promise.reject(thrown));
    await expect(plugin.call('m', {})).rejects.toMatchObject(want);
  });

  test('an abort fails the call and reaches the handler', async () => {
    const { host, plugin } = pair();
    const [life, reason] = [new AbortController(), deferred<unknown>()];
    host.handle('m', (_, { signal }) => {
      life.abort();
      return aborted(signal).then(reason.resolve);
    });
    await expect(plugin.call('m', {}, { signal: life.signal })).rejects.toMatchObject({ code: 'OPERATION_ABORTED' });
    expect(await reason.promise).toMatchObject({ code: 'OPERATION_ABORTED' });
  });

  test('a deadline needs no shared clock, and may be longer than a timer', async () => {
    const { host, plugin, roundTrip } = pair();
    await roundTrip();
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'Date'] });
    onTestFinished(() => void vi.useRealTimers());
    const started = deferred<AbortSignal>();
    host.handle('m', (_, { signal }) => (started.resolve(signal), aborted(signal)));
    const call = plugin.call('m', {}, { deadlineMs: 2 ** 32 });
    vi.setSystemTime(Date.now() + 2 ** 33);
    const signal = await started.promise;
    vi.advanceTimersByTime(2 ** 32 - 1);
    expect(signal.aborted).toBe(false);
    vi.advanceTimersByTime(1);
    await expect(call).rejects.toMatchObject({ code: 'OPERATION_DEADLINE', retryable: true });
    expect(signal.reason).toMatchObject({ code: 'OPERATION_DEADLINE' });
  });

  test('what cannot be sent is refused, and the session goes on', async () => {
    const { host, plugin, roundTrip } = pair({ limits: { message: 500 } });
    host.handle('large', () => 'x'.repeat(500));
    host.handle('cyclic', () => globalThis);
    const code = (call: Promise<unknown>) => call.catch((error: KernelError) => error.code);
    expect(await code(plugin.call('echo', 'é'.repeat(250)))).toBe('RESOURCE_LIMIT_EXCEEDED');
    expect(await code(plugin.call('large', {}))).toBe('RESOURCE_LIMIT_EXCEEDED');
    expect(await code(plugin.call('cyclic', {}))).toBe('INTERNAL');
    for (const params of [1n, { bytes: Buffer.from('x') }]) expect(await code(plugin.call('echo', params))).toBe('VALIDATION_FAILED');
    for (const options of [{ idempotencyKey: 'k'.repeat(129) }, { deadlineMs: NaN }]) {
      expect(await code(plugin.call('echo', {}, options))).toBe('VALIDATION_FAILED');
    }
    expect(await code(plugin.call('rpc.close', {}))).toBe('VALIDATION_FAILED');
    expect(() => plugin.emitEvent('e', 'x'.repeat(500))).toThrow(/message limit of 500/);
    expect(() => pair({ limits: { window: -1 } })).toThrow(/"window" must be a whole number/);
    expect(await roundTrip()).toBeNull();
  });

  test('an id comes back as it was written', async () => {
    const answer = deferred<string>();
    const line = '{"jsonrpc":"2.0","id":12345678901234567890.0,"method":"m"}\n';
    const receive = (receiver: Receiver) => receiver.data(Buffer.from(line));
    new KernelSession({ receive, send: (bytes) => answer.resolve(Buffer.from(bytes).toString()), close() {} }, { autoHandshake: false });
    expect(await answer.promise).toContain('"id":12345678901234567890.0,');
  });
});

describe('idempotency keys', () => {
  const options = { idempotencyKey: 'k' };

  test('calls with one key run the handler once, and other content conflicts', async () => {
    const { host, plugin } = pair();
    const keys: unknown[] = [];
    host.handle('m', (_, { idempotencyKey }) => keys.push(idempotencyKey));
    expect(await Promise.all([plugin.call('m', [1], options), plugin.call('m', [1], options)])).toEqual([1, 1]);
    await expect(plugin.call('m', [2], options)).rejects.toMatchObject({ code: 'IDEMPOTENCY_CONFLICT' });
    expect(keys).toEqual(['k']);
  });

  test('a retry waits for an abandoned run, and runs again if that failed', async () => {
    const { host, plugin, roundTrip } = pair();
    const [life, unwound] = [new AbortController(), deferred()];
    let runs = 0;
    host.handle('m', async (_, { signal }) => {
      if (++runs > 1) return 'second';
      life.abort();
      await aborted(signal).then(() => unwound.promise);
      throw new Error('interrupted');
    });
    await expect(plugin.call('m', {}, { ...options, signal: life.signal })).rejects.toThrow(/aborted/);
    await roundTrip();
    const retry = plugin.call('m', {}, options);
    await roundTrip();
    expect(runs).toBe(1);
    unwound.resolve();
    expect(await retry).toBe('second');
  });

  test('only the newest results are kept', async () => {
    const { host, plugin } = pair();
    let runs = 0;
    host.handle('m', () => ++runs);
    for (let key = 0; key <= 1024; key++) await plugin.call('m', {}, { idempotencyKey: String(key) });
    expect(await plugin.call('m', {}, { idempotencyKey: '1' })).toBe(2);
    expect(await plugin.call('m', {}, { idempotencyKey: '0' })).toBe(1026);
  });
});

describe('listeners', () => {
  test('get everything in order, behind a slow notification and past one that throws', async () => {
    const logged = vi.spyOn(console, 'error').mockReturnValue();
    onTestFinished(() => logged.mockRestore());
    const { host, plugin, roundTrip } = pair({ plugin: { grants: [{ name: 'net', revision: 1 }] } });
    const [seen, gate] = [[] as unknown[], deferred()];
    host.handle('slow', () => gate.promise);
    host.onEvent(() => JSON.parse('{') as void);
    host.onEvent((envelope: EventEnvelope) => seen.push(envelope));
    host.onCapabilityRevoked((...args) => seen.push(args));
    host.onInboundStream((...args) => seen.push(args));
    plugin.notify('slow', {});
    plugin.emitEvent('tick', { n: 1 }, 'c1');
    plugin.notifyCapabilityRevoked('net', 2);
    plugin.openOutboundStream({ kind: 'log' });
    await roundTrip();
    expect([seen, host.grants]).toEqual([[], []]);
    gate.resolve();
    await roundTrip();
    expect(seen).toEqual([{ event: 'tick', payload: { n: 1 }, eventId: '1', cursor: 'c1' }, ['net', 2], ['1', { kind: 'log' }]]);
    expect(logged).toHaveBeenCalledOnce();
  });

  test('a backlog without end closes the connection', async () => {
    const { host, plugin, roundTrip } = pair();
    host.handle('stuck', () => deferred().promise);
    for (let sent = 0; sent < 20; sent++) plugin.notify('stuck', ['x'.repeat(1 << 20)]);
    await expect(roundTrip()).rejects.toThrow(/waited for a notification's handler/);
  });
});

describe('the handshake', () => {
  test('lets the right nonce in', async () => {
    expect(await pair({ host: { expectNonce: 'n' }, plugin: { nonce: 'n' } }).roundTrip()).toBeNull();
  });

  test.each([true, false])('turns a wrong nonce away before anything passes (plugin starts: %s)', async (autoHandshake) => {
    const { host, plugin } = pair({ host: { expectNonce: 'n' }, plugin: { nonce: 'other', autoHandshake } });
    const [ran, closed] = [vi.fn(), deferred()];
    host.handle('m', ran);
    plugin.onEvent(ran);
    plugin.onPeerClose(closed.resolve);
    host.emitEvent('private', {});
    await expect(plugin.call('m', {})).rejects.toMatchObject({ code: 'HANDSHAKE_REJECTED' });
    await expect(host.handshake()).rejects.toThrow(/wrong nonce/);
    await closed.promise;
    expect(ran).not.toHaveBeenCalled();
  });

  test('gives up on silence', async () => {
    const session = new KernelSession(new MessageChannel().port1, { handshakeTimeoutMs: 1 });
    await expect(session.call('m', {})).rejects.toMatchObject({ code: 'HANDSHAKE_REJECTED' });
  });
});

describe('ending', () => {
  test('dispose fails calls, aborts handlers, undoes the scope and tells only the peer', async () => {
    const { host, plugin } = pair();
    const [started, undone, peerClosed, ownClosed] = [deferred<AbortSignal>(), [] as string[], deferred(), vi.fn()];
    host.handle('m', (_, { signal }) => (started.resolve(signal), aborted(signal)));
    plugin.handle('m', () => deferred().promise);
    host.scope.add(() => undone.push('first'));
    host.scope.add({ dispose: () => undone.push('second') });
    host.onPeerClose(ownClosed);
    plugin.onPeerClose(peerClosed.resolve);
    const calls = Promise.allSettled([host.call('m', {}), plugin.call('m', {})]);
    const signal = await started.promise;
    host.dispose();
    host.dispose();
    host.scope.add(() => undone.push('late'));
    expect([host.isDisposed, signal.aborted, undone]).toEqual([true, true, ['second', 'first', 'late']]);
    const failed = { reason: { code: 'OPERATION_ABORTED', wireCode: 'closed' } };
    expect(await calls).toMatchObject([failed, failed]);
    await expect(host.call('m', {})).rejects.toMatchObject(failed.reason);
    await peerClosed.promise;
    await new Promise<void>((resolve) => plugin.onPeerClose(resolve));
    expect(ownClosed).not.toHaveBeenCalled();
  });

  test('a port that closes without a word is noticed', async () => {
    const { port1, port2 } = new MessageChannel();
    const session = new KernelSession(port1, {});
    port2.postMessage({ not: 'bytes' });
    port2.close();
    await new Promise<void>((resolve) => session.onPeerClose(resolve));
    expect(session.closed?.wireCode).toBe('closed');
  });
});
