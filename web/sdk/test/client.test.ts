// The client against the real binary, from Node.
import { existsSync } from 'node:fs';
import { expect, onTestFinished, vi } from 'vitest';
import { type Berth, test } from '../../e2e/harness.ts';
import { Client, type ClientState, type Event, fromBase64, type KernelError, toBase64 } from '../src/index.ts';
import { readAll } from './setup.ts';

async function connect(berth: Berth, token?: string): Promise<Client> {
  const link = await berth.web();
  const client = new Client({ url: link.origin, token: token ?? link.token });
  onTestFinished(() => client.close());
  return client;
}

test('calls are typed, and errors keep both codes', async ({ berth }) => {
  const client = await connect(berth);
  const { id: session } = await client.session.run({ command: ['cat'], mode: 'pipe', cwd: berth.work });
  await client.call('session.type', { session, data: toBase64('é🚢'), eof: true });
  expect(await client.session.wait({ session })).toMatchObject({ status: 'exited', exitCode: 0 });
  expect(Buffer.from(fromBase64((await client.session.read({ session })).data)).toString()).toBe('é🚢');
  await expect(client.session.show({ session: 'nobody' })).rejects.toMatchObject({ code: 'NOT_FOUND', wireCode: 'not_found' });
  // @ts-expect-error -- the compiler refuses it too
  await expect(client.session.list({ colour: 'red' })).rejects.toMatchObject({ code: 'VALIDATION_FAILED' });
});

test('a wait can be given up, and close ends it', async ({ berth }) => {
  const client = await connect(berth);
  const { id: session } = await client.session.run({ command: ['cat'], cwd: berth.work });
  await expect(client.session.wait({ session }, { deadlineMs: 20 })).rejects.toMatchObject({ code: 'OPERATION_DEADLINE' });
  await expect(client.session.wait({ session }, { signal: AbortSignal.timeout(20) })).rejects.toMatchObject({ code: 'OPERATION_ABORTED' });
  const waiting = client.session.wait({ session });
  await client.daemon.status({});
  client.close();
  await expect(waiting).rejects.toThrow('the client is closed');
  expect(client.state).toBe('closed');
});

test('read gives a stream of many windows, and an abort frees it', async ({ berth }) => {
  const client = await connect(berth);
  const { id: session } = await client.session.run({ command: ['seq', '500000'], mode: 'pipe', cwd: berth.work });
  const { chunks } = await client.read('session.logs', { session, follow: true });
  expect(String(await readAll(chunks)) === Array.from({ length: 500_000 }, (_, at) => `${at + 1}\n`).join('')).toBe(true);

  const life = new AbortController();
  const again = await client.read('session.logs', { session }, { signal: life.signal });
  life.abort();
  await expect(readAll(again.chunks)).rejects.toMatchObject({ code: 'OPERATION_ABORTED' });
  expect((await client.connection()).getInboundStream(String(again.result.stream))).toBeNull();
});

test('a call that is under way outlives its daemon', async ({ berth }) => {
  const client = await connect(berth);
  const states: ClientState[] = [];
  client.onState((state) => states.push(state));
  // The stop that is resumed signals again, which may end the last sleep.
  const script = 'trap "touch asked" TERM; echo up; until [ -e go ]; do sleep 0.05; done; exit 0';
  const { id: session } = await client.session.run({ command: ['sh', '-c', script], cwd: berth.work });
  await client.session.expect({ session, pattern: 'up' });

  const stopping = client.session.stop({ session, graceMs: 600_000 });
  await expect.poll(() => existsSync(`${berth.work}/asked`)).toBe(true);
  await berth.killDaemon();
  await berth.run('run', '--', 'touch', 'go');
  expect(await stopping).toMatchObject({ id: session, status: 'stopped', exitCode: 0 });
  expect(states).toEqual(['open', 'waiting', 'open']);
});

test('a call whose answer is lost is not done again', async ({ berth }) => {
  const client = await connect(berth);
  const connection = await client.connection();
  const call = connection.call.bind(connection);
  vi.spyOn(connection, 'call').mockImplementationOnce(async (...args) => {
    await call(...args);
    connection.dispose();
    return call(...args);
  });
  const { id } = await client.session.run({ command: ['cat'], cwd: berth.work });
  expect(await client.session.list({ all: true })).toMatchObject([{ id }]);
});

test('a call that names a stream is not sent on the next connection', async ({ berth }) => {
  const client = await connect(berth);
  const { id: session } = await client.session.run({ command: ['cat'], mode: 'pipe', cwd: berth.work });
  const first = await client.connection();
  const input = Number(first.openOutboundStream().streamId);
  const attach = () => client.session.attach({ session, input }).catch((error: KernelError) => error.wireCode);
  const underWay = attach();
  first.dispose();
  const late = attach();
  expect((await client.connection()).openOutboundStream().streamId).toBe(String(input));
  expect([await underWay, await late]).toEqual(['closed', 'closed']);
});

test('follow skips and repeats nothing when the daemon is killed', async ({ berth }) => {
  const client = await connect(berth);
  await berth.run('run', '--name', 'before', '--', 'cat');
  const events: Event[] = [];
  const following = client.follow((event) => events.push(event), { types: ['session.started'] });
  await following.ready;
  await berth.run('run', '--name', 'one', '--', 'cat');
  await expect.poll(() => events.length).toBe(1);
  await berth.killDaemon();
  await berth.run('run', '--name', 'two', '--', 'cat');
  await client.session.run({ name: 'three', command: ['cat'], cwd: berth.work });
  await expect.poll(() => events).toMatchObject(['one', 'two', 'three'].map((name) => ({ data: { name } })));
  following.stop();
  await following.done;
});

test('an idle client sends nothing', async ({ berth }) => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'setInterval', 'clearInterval'] });
  onTestFinished(() => void vi.useRealTimers());
  const client = await connect(berth);
  const calls = vi.spyOn(await client.connection(), 'call');
  await client.follow(() => undefined).ready;
  await client.daemon.status({});
  await vi.advanceTimersByTimeAsync(3_600_000);
  await client.daemon.status({});
  expect(calls.mock.calls.map(([method]) => method).sort()).toEqual(['daemon.status', 'daemon.status', 'events.list', 'events.recent']);
});

test.for(['wrong', 'not a token\n'])('the token %j is refused with a clear error', async (token, { berth }) => {
  const client = await connect(berth, token);
  const error = (await client.daemon.status({}).catch((error: unknown) => error)) as KernelError;
  expect([client.state, error.code]).toEqual(['unauthorized', 'CAPABILITY_DENIED']);
  expect(error.message).toMatch(/does not accept this token; `berth web`/);
  await expect(client.follow(() => undefined).ready).rejects.toBe(error);
});

test('a daemon that is away is no refusal', async ({ berth }) => {
  const client = await connect(berth);
  await berth.run('daemon', 'stop');
  await expect.poll(() => client.state).toBe('waiting');
  await expect(client.daemon.status({}, { deadlineMs: 50 })).rejects.toThrow(/connecting to the berth daemon at http/);
  expect(() => new Client()).toThrow(/needs the daemon's url/);
});
