// The npm package, as a project gets it.
import { execFile } from 'node:child_process';
import { cp, mkdir, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { expect } from 'vitest';
import { test } from '../../e2e/harness.ts';

const web = join(import.meta.dirname, '../..');

const program = `
import { Client, Kernel, KernelSession, type Session } from '@berth/sdk';
import * as bundle from '@berth/sdk/kernel.js';

const { port1, port2 } = new MessageChannel();
const host = new KernelSession(port1, { role: 'host' });
const plugin = new bundle.KernelSession(port2, { role: 'plugin' });
host.handle<number>('double', (n) => 2 * n);
console.log(await plugin.call('double', 21), typeof Kernel);
[host, plugin].forEach((session) => session.dispose());

const client = new Client(LINK);
const session: Session = await client.session.run({ name: 'packed', command: ['true'] });
console.log(session.name);
client.close();

// @ts-expect-error
export const wrong = () => client.session.show({ session: 1 });
`;

test('it type-checks, and runs in Node until the client is closed', async ({ berth }) => {
  const run = async (cwd: string, command: string, ...args: string[]) => {
    const running = promisify(execFile)(command, args, { cwd, env: berth.env, timeout: 110_000 });
    return (await running.catch((error: Error & { stdout: string }) => expect.fail(error.message + error.stdout))).stdout;
  };
  // Packing builds, so it gets a copy of the sources to itself.
  const copy = join(berth.dir, 'source/web');
  for (const path of ['package.json', 'tsconfig.json', 'sdk', '../LICENSE']) {
    await cp(join(web, path), join(copy, path), { recursive: true, filter: (from) => from !== join(web, 'sdk/dist') });
  }
  await symlink(join(web, 'node_modules'), join(copy, 'node_modules'));
  const packed = await run(copy, 'npm', 'pack', '-w', 'sdk', '--silent', '--offline', '--no-update-notifier');

  const installed = join(berth.work, 'node_modules/@berth/sdk');
  await mkdir(installed, { recursive: true });
  await run(installed, 'tar', '-xzf', join(copy, packed.trim()), '--strip-components=1');
  await symlink(join(web, 'node_modules/ws'), join(berth.work, 'node_modules/ws'));
  const { origin, token } = await berth.web();
  await writeFile(join(berth.work, 'main.mts'), program.replace('LINK', JSON.stringify({ url: origin, token })));
  await run(berth.work, join(web, 'node_modules/.bin/tsc'), '--strict', '--module', 'nodenext', '--target', 'es2022', 'main.mts');
  expect(await run(berth.work, process.execPath, 'main.mjs')).toBe('42 function\npacked\n');
});
