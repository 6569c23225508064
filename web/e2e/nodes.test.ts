// Another machine's sessions in the console, over a real sshd.
import { execFileSync } from 'node:child_process';
import { mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { Berth, shoot, test } from './harness.ts';
import { shows, start } from './screen.ts';

/** Gives from an ssh that starts an sshd for each link, unless there is a file "cut". It returns the address of to. */
async function reach(from: Berth, to: Berth): Promise<string> {
  const dir = to.work;
  const write = (name: string, text: string) => writeFile(join(dir, name), text, { mode: 0o700 });
  for (const key of ['host', 'user']) execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', join(dir, key)]);
  if (process.getuid?.() === 0) await mkdir('/run/sshd', { recursive: true });
  await write('known', `big ${await readFile(join(dir, 'host.pub'), 'utf8')}`);
  await write('sshd_config', `HostKey ${dir}/host\nAuthorizedKeysFile ${dir}/user.pub\nStrictModes no\nUsePAM no\nSetEnv HOME=${to.dir}\n`);
  await write('ssh_config', `UserKnownHostsFile ${dir}/known\nIdentityFile ${dir}/user\n`
    + `ProxyCommand sh -c '[ -e ${dir}/cut ] || exec /usr/sbin/sshd -i -f ${dir}/sshd_config'\n`);
  await write('ssh', `#!/bin/sh\nPATH=\${PATH#*:} exec ssh -F ${dir}/ssh_config "$@"\n`);
  from.env.PATH = `${dir}:${from.env.PATH ?? ''}`;
  await from.killDaemon(); // which has the old PATH
  return `ssh://big?berth=${to.binary}&home=${to.env.BERTH_HOME ?? ''}`;
}

test('a host’s session is listed, typed into, and outlasts its link', async ({ berth, page }) => {
  const big = new Berth(await mkdtemp(join(tmpdir(), 'berth-')));
  await mkdir(big.work);
  onTestFinished(() => big.close());
  await start(big, '--name', 'review', '--', 'sh', '-c', 'echo "<b id=forged>"; exec cat');
  await berth.run('host', 'add', 'big', await reach(berth, big));

  const row = page.locator('.session-row', { hasText: 'review@big' });
  await row.locator('.preview').getByText('<b id=forged>').waitFor();
  await row.getByRole('link').click();
  await shows(page, 'forged');
  await page.keyboard.type('one\n');
  await shows(page, 'one\none');

  await writeFile(join(big.work, 'cut'), '');
  await big.killDaemon();
  await page.locator('.badge').getByText('offline').waitFor();
  await rm(join(big.work, 'cut'));
  await big.run('type', 'review', 'two', '--enter');
  await shows(page, 'two\ntwo');

  await writeFile(join(big.work, 'cut'), '');
  await big.killDaemon();
  await page.goBack();
  await page.getByRole('region', { name: 'Offline' }).getByText('review@big').waitFor();
  await page.getByText('is offline').waitFor();
  await shoot(page, 'offline-node');
  await berth.run('host', 'rm', 'big');
  await row.waitFor({ state: 'detached' });
});
