// Streams between two sessions: credit keeps them moving, and bounds what waits.
import { randomBytes } from 'node:crypto';
import { expect, test } from 'vitest';
import { KernelError } from '../src/index.ts';
import { nextStream, pair, readAll, seeded } from './setup.ts';

test.each([
  [8 << 20, 64 << 10],
  [3 << 20, 3 << 20],
])('%i bytes in chunks of %i reach an eager reader', async (size, step) => {
  const { host, plugin } = pair();
  const data = randomBytes(size);
  const read = nextStream(host).then(readAll);
  const { write, end } = plugin.openOutboundStream({});
  for (let at = 0; at < size; at += step) await write(data.subarray(at, at + step));
  end();
  expect((await read).equals(data)).toBe(true);
});

test('with no reader one window is sent, whoever asks for credit, and calls go on', async () => {
  const { host, plugin, roundTrip } = pair({ limits: { window: 4096 } });
  const writer = plugin.openOutboundStream({});
  let written = 0;
  for (let chunk = 0; chunk < 16; chunk++) writer.write(new Uint8Array(1024)).then(() => (written += 1024), () => undefined);
  const reader = await nextStream(host);
  host.replenishCredit(reader.streamId);
  await roundTrip().then(roundTrip);
  expect(written).toBe(4096);
  expect(await reader.pull(1 << 20)).toHaveLength(4096);
  await roundTrip();
  expect(written).toBe(8192);
});

test('writes that nobody awaits keep their order under any window, and the end waits for them', async () => {
  for (let seed = 1; seed <= 20; seed++) {
    const random = seeded(seed * 7919);
    const { host, plugin } = pair({ limits: { window: 1 + random(seed % 2 ? 16 : 2000) } });
    const chunks = Array.from({ length: 600 }, () => randomBytes(random(4)));
    const writer = plugin.openOutboundStream({});
    for (const chunk of chunks) void writer.write(chunk);
    writer.end();
    const reader = await nextStream(host);
    const got: Uint8Array[] = [];
    await plugin.call('echo', null);
    for (let chunk; (chunk = await reader.pull(random(2) ? undefined : 1 + random(9))); ) got.push(chunk);
    expect(Buffer.concat(got), `seed ${seed}`).toEqual(Buffer.concat(chunks));
    expect(host.getInboundStream(writer.streamId)).toBeNull();
  }
});

test('a call can name a stream that has ended, and both sides number their own', async () => {
  const { host, plugin } = pair();
  host.handle<string>('upper', async (id) => {
    const text = (await readAll(host.getInboundStream(id) as AsyncIterable<Uint8Array>)).toString();
    const back = host.openOutboundStream({ for: id });
    await back.write(Buffer.from(text.toUpperCase())).then(back.end);
    return back.streamId;
  });
  const writer = plugin.openOutboundStream({});
  void writer.write(Buffer.from('ahoy'));
  writer.end();
  const reader = plugin.getInboundStream((await plugin.call('upper', writer.streamId)) as string);
  expect([reader?.meta, reader && String(await readAll(reader))]).toEqual([{ for: '1' }, 'AHOY']);
});

test('leaving the loop stops the writer', async () => {
  const { host, plugin } = pair({ limits: { window: 16 } });
  const writing = plugin.openOutboundStream({}).write(new Uint8Array(1000));
  for await (const chunk of await nextStream(host)) if (chunk.length > 0) break;
  await expect(writing).rejects.toMatchObject({ code: 'OPERATION_ABORTED' });
});

test('a failure comes after the bytes before it, and refuses later writes', async () => {
  const { host, plugin } = pair();
  const arriving = nextStream(host);
  const writer = plugin.openOutboundStream({});
  await writer.write(Uint8Array.of(1));
  writer.fail(new KernelError('NOT_FOUND', 'gone'));
  await expect(writer.write(Uint8Array.of(2))).rejects.toMatchObject({ code: 'STREAM_FAILED' });
  const reader = await arriving;
  expect(await reader.pull()).toEqual(Uint8Array.of(1));
  await expect(reader.pull()).rejects.toMatchObject({ code: 'NOT_FOUND', message: 'gone' });
});

test('a lost connection is no clean end, at either side', async () => {
  const { host, plugin } = pair({ limits: { window: 16 } });
  const writing = plugin.openOutboundStream({}).write(new Uint8Array(1000));
  const reader = await nextStream(host);
  plugin.dispose();
  await expect(writing).rejects.toMatchObject({ code: 'OPERATION_ABORTED' });
  await expect(readAll(reader)).rejects.toMatchObject({ code: 'OPERATION_ABORTED' });
});

test('streams that nobody takes count against the limit', async () => {
  const { host, plugin, roundTrip } = pair({ limits: { streams: 1 } });
  plugin.openOutboundStream({}).end();
  await roundTrip();
  const second = plugin.openOutboundStream({});
  await roundTrip();
  await expect(second.write(Uint8Array.of(1))).rejects.toMatchObject({ code: 'RESOURCE_LIMIT_EXCEEDED', retryable: true });
  host.getInboundStream('1')?.cancel();
  const third = plugin.openOutboundStream({});
  await roundTrip();
  expect(host.getInboundStream(third.streamId)).not.toBeNull();
});
