// Kernel's programs, events and files, in Chromium.
import { expect } from 'vitest';
import { test } from './harness.ts';
import { boot, load } from './kernel-rig.ts';

test('the smallest page runs a shell and talks to it', async ({ page }) => {
  await load(page);
  const seen = await page.evaluate<{ sid: number; screen: string; end: unknown }>(`(async () => {
    let screen = '';
    const term = { write: (bytes) => { screen += new TextDecoder().decode(bytes); } };
    const keys = [new TextEncoder().encode('echo "pid $$ in $(pwd)"\\n'), null];
    const nextKeystrokes = async () => keys.shift();

    const kernel = new Kernel('/kernel.js');
    kernel.onStreamOut((stream, bytes) => term.write(bytes));
    await kernel.start();
    await kernel.untar('/', sysrootBytes);
    kernel.onStreamOut((stream, bytes) => { term.write(bytes); });
    kernel.onStreamIn((stream) => nextKeystrokes(stream));
    const sid = await kernel.run(['/usr/bin/sh'], ['HOME=/root'], '/root', false);

    const end = await new Promise((resolve) => kernel.onProcessEvent((e) => e.SessionEnded && resolve(e)));
    return { sid, screen, end };
  })()`);
  expect(seen.screen).toContain(`pid ${seen.sid} in /root\r\n`);
  expect(seen.end).toEqual({ SessionEnded: { sid: seen.sid, result: { Ok: 0 } } });
});

test('events tell of every process, in order and by the ids inside', async ({ page }) => {
  await boot(page);
  const script = 'echo $$; /bin/sh -c "echo \\$\\$; /bin/false; exit 3"; for i in $(seq 50); do /bin/true; done; exit 7';
  const { sid, stream, out, events, order } = await page.evaluate(async (script) => {
    const { sid, stream, done } = await rig.sh(script, true);
    return { sid, stream, ...(await done), events: rig.events, order: rig.order };
  }, script);
  const [leader, child] = out.split('\n').map(Number);
  const argv = ['/bin/sh', '-c', script];
  expect(leader).toBe(sid);
  expect(order[0]).toBe('SessionStarted');
  expect(order.lastIndexOf('stdout')).toBeLessThan(order.indexOf('SessionEnded'));
  expect(events.slice(0, 2)).toEqual([
    { SessionStarted: { sid, stream_id: stream, piped: true, argv } },
    { ProcessStarted: { sid, pid: sid, parent_pid: expect.any(Number) as number, pgid: sid, argv } },
  ]);
  expect(events.slice(-2)).toEqual([{ ProcessExited: { sid, pid: sid, result: { Ok: 7 } } }, { SessionEnded: { sid, result: { Ok: 7 } } }]);
  const started = events.flatMap((e) => e.ProcessStarted ?? []);
  expect(started.find((p) => p.pid === child)).toMatchObject({ parent_pid: sid, pgid: sid });
  expect(started.find((p) => p.argv[0] === '/bin/false')).toMatchObject({ parent_pid: child });
  expect(started.filter((p) => p.argv[0] === '/bin/true')).toHaveLength(50);
  expect(events).toContainEqual({ ProcessExited: { sid, pid: child, result: { Ok: 3 } } });
  for (const { pid } of started) {
    expect(events.findIndex((e) => e.ProcessExited?.pid === pid)).toBeGreaterThan(events.findIndex((e) => e.ProcessStarted?.pid === pid));
  }
});

test('a program gets exactly its variables, folder and kind of stdio, and none of the host', async ({ page }) => {
  await boot(page);
  const seen = await page.evaluate(async () => {
    const run = async (argv: string[], env: string[], cwd: string, piped: boolean) =>
      (await rig.watch(await rig.kernel.run(argv, env, cwd, piped)).done).out;
    const stdio = 'echo out; echo err >&2; test -t 0 && echo tty; (: </dev/tty) 2>/dev/null && echo controlling; kill -9 $$';
    return {
      env: await run(['/bin/env'], ['A=1', 'B=x=y', 'C=', 'PATH=/nowhere', 'A=2'], '/', true),
      none: await run(['env'], [], '/', false),
      cwd: await run(['/bin/pwd'], [], '/usr/bin', true),
      usr: await run(['/bin/ls', '/usr'], [], '/', true),
      piped: await (await rig.sh(stdio, true)).done,
      tty: await (await rig.sh(stdio, false)).done,
    };
  });
  expect(seen).toEqual({
    env: 'A=2\nB=x=y\nC=\nPATH=/nowhere\n',
    none: '',
    cwd: '/usr/bin\n',
    usr: 'bin\n',
    piped: { out: 'out\n', err: 'err\n', result: { Ok: null } },
    tty: { out: 'out\r\nerr\r\ntty\r\ncontrolling\r\n', err: '', result: { Ok: null } },
  });
});

test('bad calls reject with their cause, and leave no trace', async ({ page, berth }) => {
  await boot(page);
  const failures = await page.evaluate(() => {
    const { kernel } = rig;
    const calls = [
      kernel.run(['/bin/absent'], [], '/', true),
      kernel.run(['/bin/sh'], [], '/absent', false),
      kernel.run(['/bin/sh'], [], 'root', false),
      kernel.run([], [], '/', false),
      kernel.run(['/bin/sh'], ['HOME'], '/', false),
      kernel.readFile('/absent'),
      kernel.readFile('/usr'),
      kernel.untar('/junk', new Uint8Array(4 << 20).fill(7)),
      kernel.untar('/cut', sysrootBytes.subarray(0, sysrootBytes.length / 2)),
      kernel.readFile('/cut/usr/bin/busybox'),
    ];
    return Promise.all(calls.map((call) => call.then(String, (error: Error) => error.message)));
  });
  const causes = [/no file "\/bin\/absent"/, /"\/absent" does not exist/, /must be absolute/, /argv/, /NAME=value/];
  causes.push(/\/absent/, /is a directory/, /malformed/, /truncated/, /\/cut/);
  expect(failures).toEqual(causes.map((cause) => expect.stringMatching(cause) as string));
  expect(await page.evaluate(() => rig.events)).toEqual([]);
  expect(await berth.json('ls', '-a')).toEqual([]);
});

test('a write comes before every later call and keystroke, however large it is', async ({ page }) => {
  await boot(page);
  const seen = await page.evaluate(async () => {
    const { kernel } = rig;
    const encode = (text: string) => new TextEncoder().encode(text);
    const large = new Uint8Array(Uint32Array.from({ length: 5 << 20 }, (_, i) => i).buffer);
    kernel.writeFile('/new/deep/file', large);
    const read = kernel.readFile('/new/deep/file');
    const reused = encode('second');
    kernel.writeFile('/new/deep/file', reused);
    reused.fill(0);
    kernel.writeFile('/empty', new Uint8Array());
    const { out } = await (await rig.sh('cat /new/deep/file /empty', true)).done;

    const reader = await rig.sh('read _; wc -c </late', true);
    kernel.writeFile('/late', large);
    rig.type(reader.stream, '\n');

    kernel.writeFile('/usr', encode('a folder is in the way'));
    const empty = (await kernel.readFile('/empty')).length;
    const copy = await read;
    const same = copy.length === large.length && copy.every((byte, i) => byte === large[i]);
    return { same, out, empty, late: (await reader.done).out, errors: rig.errors };
  });
  expect(seen).toEqual({ same: true, out: 'second', empty: 0, late: `${20 << 20}\n`, errors: [expect.stringContaining('/usr')] });
});

test('hangup ends a whole session, and resizeTty signals it', async ({ page }) => {
  await boot(page);
  const seen = await page.evaluate(async () => {
    const sized = await rig.sh('trap "stty size" WINCH; sleep 999 & echo ready; while :; do wait; done', false);
    await rig.until(() => rig.text(sized.stream).includes('ready'));
    rig.kernel.resizeTty(sized.stream, 132, 43);
    await rig.until(() => rig.text(sized.stream).includes('43 132'));
    const trapping = await rig.sh('trap "echo bye; exit 9" HUP; echo ready; while :; do sleep 999 & wait; done', true);
    await rig.until(() => rig.text(trapping.stream));
    for (const sid of [sized.sid, trapping.sid, 99999]) rig.kernel.hangup(sid);
    const ends = [await sized.done, await trapping.done];
    rig.kernel.hangup(sized.sid);
    rig.kernel.resizeTty(sized.stream, 80, 24);
    const sleeper = rig.events.find((e) => e.ProcessStarted?.parent_pid === sized.sid)?.ProcessStarted?.pid;
    return { ends, sleeper: rig.events.find((e) => e.ProcessExited?.pid === sleeper)?.ProcessExited?.result, errors: rig.errors };
  });
  expect(seen).toMatchObject({ ends: [{ result: { Ok: null } }, { result: { Ok: 9 }, out: 'ready\nbye\n' }], sleeper: { Ok: null }, errors: [] });
});

test('ended sessions use up nothing', async ({ page, berth }) => {
  await boot(page);
  const outputs = await page.evaluate(async () => {
    const runs = Array.from({ length: 140 }, async (_, i) => (await (await rig.sh(`echo ${i}`, true)).done).out);
    return (await Promise.all(runs)).map(Number);
  });
  expect(outputs).toEqual(Array.from({ length: 140 }, (_, i) => i));
  await expect.poll(() => berth.json('ls', '-a')).toEqual([]);
  expect(await page.evaluate(() => rig.errors)).toEqual([]);
});
