// How long a Kernel's sandbox lives, and how a Kernel signs in.
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { Kernel, type KernelEvent, type Sandbox, type Session } from '@berth/sdk';
import { expect } from 'vitest';
import { type Berth, test } from './harness.ts';
import { boot, sysroot } from './kernel-rig.ts';

/** The sandboxes and sessions that the daemon knows, and the folders that they have. */
async function remains(berth: Berth): Promise<unknown[]> {
  const known = [...(await berth.json<Sandbox[]>('sandbox', 'ls')), ...(await berth.json<Session[]>('ls', '-a'))];
  const folders = ['sandboxes', 'sessions'].map((name) => readdir(join(berth.dir, 'state', name)));
  return [...known, ...(await Promise.all(folders)).flat()];
}

const stubborn = 'trap "" HUP TERM; echo ready; sleep 999';

test('the sandbox goes when its page navigates, closes or crashes', async ({ page: first, berth }) => {
  for (const way of ['navigate', 'close', 'crash']) {
    const page = await first.context().newPage();
    await page.goto(first.url());
    await boot(page);
    await page.evaluate(async (script) => void (await rig.sh(script, false)), stubborn);
    expect(await berth.json('sandbox', 'ls')).toMatchObject([{ empty: true, ephemeral: true }]);
    if (way === 'navigate') await page.goto(new URL('/healthz', first.url()).href);
    if (way === 'close') await page.close();
    if (way === 'crash') await Promise.all([page.waitForEvent('crash'), page.goto('chrome://crash').catch(() => undefined)]);
    await expect.poll(() => remains(berth), { message: way }).toEqual([]);
  }
});

test.for(['is killed', 'is stopped'])('when the daemon %s, sessions end with Err and calls reject', async (way, { page, berth }) => {
  await boot(page);
  const started = await page.evaluateHandle(async (script) => {
    const started = await rig.sh(script, false);
    await rig.until(() => rig.text(started.stream) && rig.order.includes('ProcessStarted'));
    return started;
  }, stubborn);
  await (way === 'is killed' ? berth.killDaemon() : berth.run('daemon', 'stop'));
  const { result } = await started.evaluate(({ done }) => done);
  expect(result).toEqual(way === 'is killed' ? { Err: expect.stringContaining('connection') as string } : expect.anything());
  await expect(page.evaluate(() => rig.kernel.readFile('/bin/sh'))).rejects.toThrow('new Kernel');
  const order = await page.evaluate(() => rig.order);
  expect(order.filter((kind) => kind === 'ProcessExited')).toHaveLength(order.filter((kind) => kind === 'ProcessStarted').length);
  await expect.poll(() => remains(berth)).toEqual([]);

  await boot(page);
  expect(await page.evaluate(async () => (await (await rig.sh('echo again', true)).done).out)).toBe('again\n');
});

test('in Node, Kernels are apart, and close deletes one', async ({ berth }) => {
  const { origin, token } = await berth.web();
  const [one, two] = [new Kernel(`${origin}/kernel.js`, token), new Kernel(origin, { token })];
  const events: KernelEvent[] = [];
  one.onProcessEvent((event) => events.push(event));
  await expect(one.readFile('/bin/sh')).rejects.toThrow('call start()');
  await Promise.all([one.start(), one.start(), two.start(), one.untar('/', sysroot)]);
  expect(await berth.json('sandbox', 'ls')).toHaveLength(2);
  await expect(two.readFile('/bin/sh')).rejects.toMatchObject({ code: 'NOT_FOUND' });

  const lost = await one.run(['/bin/sleep', '999'], [], '/', true);
  const [session] = await berth.json<Session[]>('ls');
  process.kill(session?.holderPid ?? NaN, 'SIGKILL');
  await expect.poll(() => events.at(-1)).toEqual({ SessionEnded: { sid: lost, result: { Err: expect.any(String) as string } } });

  const sid = await one.run(['/bin/sh', '-c', stubborn], [], '/', true);
  await Promise.all([one.close(), one.close(), two.close()]);
  expect(events.at(-1)).toEqual({ SessionEnded: { sid, result: { Err: 'the Kernel was closed' } } });
  expect(await remains(berth)).toEqual([]);
  await expect(one.run(['/bin/true'], [], '/', true)).rejects.toThrow('closed');
  await expect(one.start()).rejects.toThrow('closed');
});

test('start rejects without a good token or a daemon', async ({ berth }) => {
  const { origin, token } = await berth.web();
  await expect(new Kernel(origin, 'wrong').start()).rejects.toThrow('token');
  await expect(new Kernel(origin).start()).rejects.toThrow('token');
  await expect(new Kernel('/kernel.js', token).start()).rejects.toThrow('absolute URL');
  await berth.run('daemon', 'stop');
  const kernel = new Kernel(origin, token);
  await expect(kernel.start()).rejects.toThrow('berth web');
  await berth.run('daemon', 'start');
  await kernel.start();
  await kernel.close();
});
