// Kernel's streams, in Chromium: every byte, backpressure, input and closing.
import type { Session } from '@berth/sdk';
import { expect } from 'vitest';
import { test } from './harness.ts';
import { boot } from './kernel-rig.ts';

test('every byte passes unchanged, in both directions, on pipes and on a terminal', async ({ page }) => {
  await boot(page);
  const seen = await page.evaluate(async () => {
    const data = Uint8Array.from({ length: 3 << 20 }, (_, i) => i ^ (i >> 8) ^ (i >> 16));
    const text = Array.from(data, (byte) => String.fromCharCode(byte)).join('');
    const piped = await rig.sh('tee /copy; cat /copy >&2', true);
    rig.type(piped.stream, data);
    rig.type(piped.stream, null);
    const tty = await rig.sh(`stty raw -echo; printf '>'; head -c ${data.length}`, false);
    await rig.until(() => rig.text(tty.stream));
    rig.type(tty.stream, data);
    const { out, err } = await piped.done;
    return [out === text, err === text, (await tty.done).out === '>' + text];
  });
  expect(seen).toEqual([true, true, true]);
});

test("a terminal's queries are the page's alone to answer", async ({ page }) => {
  await boot(page);
  const { out } = await page.evaluate(async () => {
    const { stream, done } = await rig.sh(String.raw`stty raw -echo; printf '\033[6n\033[c?'; head -c 6`, false);
    await rig.until(() => rig.text(stream).includes('?'));
    rig.type(stream, '\x1b[7;9R');
    return done;
  });
  expect(out).toBe('\x1b[6n\x1b[c?\x1b[7;9R');
});

test.for([
  { name: 'stdout', piped: true, redirect: '' },
  { name: 'stderr', piped: true, redirect: '>&2' },
  { name: 'a terminal', piped: false, redirect: '' },
])('a promise holds $name back', async ({ piped, redirect }, { page, berth }) => {
  await boot(page);
  const held = await page.evaluateHandle(
    async ({ piped, redirect }) => {
      let release = () => {};
      const gate = new Promise<void>((resolve) => (release = resolve));
      rig.hold = () => gate;
      const started = await rig.sh(`head -c 524288 /dev/zero ${redirect}; echo >/finished`, piped);
      await rig.until(() => rig.text(started.stream, redirect !== ''));
      return { started, release };
    },
    { piped, redirect },
  );
  const logged = async () => (await berth.json<Session[]>('ls')).map((s) => s.outputBytes + s.stderrBytes)[0];
  await expect.poll(logged).toBeGreaterThanOrEqual(64 << 10);
  await expect(page.evaluate(() => rig.kernel.readFile('/finished'))).rejects.toThrow('/finished');
  expect(await page.evaluate(() => rig.order.filter((kind) => /stdout|stderr|closed|Ended/.test(kind)))).toHaveLength(1);
  expect(await logged()).toBeLessThanOrEqual(128 << 10);

  const length = await held.evaluate(async ({ started, release }) => {
    release();
    const { out, err } = await started.done;
    return out.length + err.length;
  });
  expect(length).toBe(524288);
});

test('a stream closes after its last acknowledgement, and then takes no input', async ({ page }) => {
  await boot(page);
  const seen = await page.evaluate(async () => {
    let release = () => {};
    rig.hold = () => new Promise((resolve) => (release = resolve));
    const { stream, ended, done } = await rig.sh('echo last', true);
    await ended;
    await rig.kernel.readFile('/bin/sh');
    const early = rig.order.includes('closed');
    release();
    await done;
    rig.type(stream, 'too late');
    await rig.kernel.readFile('/bin/sh');
    return { early, calls: rig.order.filter((kind) => /std|closed/.test(kind)), errors: rig.errors };
  });
  expect(seen).toEqual({ early: false, calls: ['stdin', 'stdout', 'closed'], errors: [] });
});

test('a hang-up ends a session whose output is held, and loses none of that', async ({ page }) => {
  await boot(page);
  const seen = await page.evaluate(async () => {
    let release = () => {};
    const gate = new Promise<void>((resolve) => (release = resolve));
    rig.hold = () => gate;
    const { sid, stream, ended, done } = await rig.sh('seq 99999999', true);
    await rig.until(() => rig.text(stream));
    rig.kernel.hangup(sid);
    const result = await ended;
    release();
    const lines = (await done).out.split('\n').slice(0, -1);
    return { result, counted: lines.length > 0 && lines.every((line, i) => line === String(i + 1)) };
  });
  expect(seen).toEqual({ result: { Ok: null }, counted: true });
});

test('null is the end of input for every later read, also in the middle of a line', async ({ page }) => {
  await boot(page);
  const seen = await page.evaluate(async () => {
    const ends = [];
    for (const piped of [true, false]) {
      const { stream, done } = await rig.sh('cat >/first; cat >/second; wc -c </first; wc -c </second', piped);
      for (const input of ['one\n', '', 'two', null]) rig.type(stream, input);
      ends.push((await done).out);
    }
    return { ends, polls: rig.order.filter((kind) => kind === 'stdin').length };
  });
  expect(seen).toEqual({ ends: ['7\n0\n', 'one\r\ntwo7\r\n0\r\n'], polls: 8 });
});

test('input that is always ready leaves the page running', async ({ page }) => {
  await boot(page);
  const { out, longest } = await page.evaluate(async () => {
    // A run of calls is those with no task between them.
    let [run, longest] = [0, 0];
    const { port1, port2 } = new MessageChannel();
    port2.onmessage = () => (run = 0);
    rig.kernel.onStreamIn(() => {
      if (run++ === 0) port1.postMessage(null);
      longest = Math.max(longest, run);
      return Promise.resolve(run > 10_000 ? null : Uint8Array.of(121, 10));
    });
    return { out: (await (await rig.sh('head -n 1000 | wc -l', true)).done).out, longest };
  });
  expect(out).toBe('1000\n');
  expect(longest).toBeLessThan(10_000);
});

test('a handler that fails is reported, and stops nothing', async ({ page }) => {
  await boot(page);
  const seen = await page.evaluate(async () => {
    rig.kernel.onProcessEvent(({ SessionStarted }) => {
      if (SessionStarted) throw new Error('listener');
    });
    rig.kernel.onStreamIn(() => Promise.reject(new Error('input')));
    rig.hold = () => Promise.reject(new Error('output'));
    return { ...(await (await rig.sh('cat; echo on', true)).done), errors: rig.errors };
  });
  expect(seen).toEqual({ out: 'on\n', err: '', result: { Ok: 0 }, errors: ['listener', 'input', 'output'] });
});
