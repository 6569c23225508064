// A session's page, in Chromium.
import { execFileSync } from 'node:child_process';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect } from 'vitest';
import { type Berth, test } from './harness.ts';
import { shows, start, visit } from './screen.ts';

const markup = '<img src=x onerror=alert(1)>';
const sh = (berth: Berth, script: string) => execFileSync('sh', ['-ec', script], { cwd: berth.work, env: berth.env, encoding: 'utf8' });

/** Runs a script to its end, in a worktree of a new repository. */
async function work(berth: Berth, script: string) {
  sh(berth, `git init -qb main; git config user.name Ada; git config user.email ada@example.com
    seq 20 >numbers; echo keep >old; git add .; git commit -qm first`);
  const session = await start(berth, '--name', 'fix', '--worktree', '--', 'sh', '-ec', script);
  await berth.run('wait', 'fix');
  return session;
}

test('the diff has every kind of change, as text, and a squash merges the commits', async ({ berth, page }) => {
  const { id } = await work(berth, `sed -i 's/^10$/-- ten/' numbers; git mv old 'né w'; git commit -qam one; git commit -q --allow-empty -m two
    echo '${markup}' >'${markup}'; printf '\\0\\1' >blob; seq 3000 >long`);
  await visit(page, 'session', id, 'diff');
  const file = (path: string) => page.locator('.patch').filter({ has: page.locator('summary').getByText(path, { exact: true }) });
  await page.getByText('5 files').waitFor();
  const added = file('numbers').locator('[data-kind=added]');
  expect(await added.textContent()).toBe('-- ten');
  expect(await added.locator('i').last().getAttribute('data-number')).toBe('10');
  expect(await file(markup).locator('[data-kind=added]').textContent()).toBe(markup);
  expect(await file('né w').textContent()).toContain('renamed from old');
  expect(await file('blob').textContent()).toContain('binary');
  expect(await page.locator('main img').count()).toBe(0);

  await page.keyboard.type('jjjk');
  await page.keyboard.press('ArrowDown'); // it scrolls
  expect(await page.locator('summary:focus').textContent()).toContain('blob');

  expect(await file('long').locator('.patch-line').count()).toBe(0);
  await page.getByRole('list', { name: 'Changed files' }).getByText('long').click();
  await page.getByRole('button', { name: 'Show more lines' }).click();
  await expect.poll(() => file('long').locator('.patch-line').count()).toBe(2000);

  await page.getByRole('button', { name: 'Merge' }).click();
  await page.getByLabel('Squash').check();
  await page.getByLabel('Commit message').fill('Spell ten');
  await page.getByRole('dialog').getByRole('button', { name: 'Merge' }).click();
  await page.getByText(/Squashed .* into main\. Not committed.*blob/).waitFor();
  expect(sh(berth, 'git log --format=%s')).toBe('Spell ten\nfirst\n');
});

test('a conflict is explained and changes nothing, and the merge works once it is gone', async ({ berth, page }) => {
  const { id } = await work(berth, 'echo theirs >old; git commit -qam theirs');
  sh(berth, 'echo ours >old; git commit -qam ours');
  await visit(page, 'session', id, 'diff');
  await page.getByRole('button', { name: 'Merge' }).click();
  const merge = page.getByRole('dialog').getByRole('button', { name: 'Merge' });
  await merge.click();
  await page.getByText('The branches conflict, so nothing was merged.').waitFor();
  expect(await page.getByRole('list', { name: 'Conflicts' }).textContent()).toBe('old');
  expect(await readFile(join(berth.work, 'old'), 'utf8')).toBe('ours\n');

  sh(berth, 'git reset -q --hard HEAD~');
  await merge.click();
  await page.getByText('No changes').waitFor();
  expect(await readFile(join(berth.work, 'old'), 'utf8')).toBe('theirs\n');
});

test('what failed to load is tried again when the daemon is back', async ({ berth, page }) => {
  const { id } = await work(berth, 'echo fresh >old');
  sh(berth, 'mv .git away');
  await visit(page, 'session', id, 'diff');
  await page.getByText('Cannot show the diff').waitFor();
  sh(berth, 'mv away .git');
  await berth.run('daemon', 'restart');
  await page.locator('.patch').getByText('fresh').waitFor();
});

test('a huge diff is cut, and still lists every file', async ({ berth, page }) => {
  const { id } = await work(berth, 'seq 900000 >huge; echo last >zebra');
  await visit(page, 'session', id, 'diff');
  await page.getByText('The patch is over 4 MiB').waitFor();
  expect(await page.getByRole('list', { name: 'Changed files' }).textContent()).toMatch(/huge.*\+900000.*zebra/);
});

test('processes and events are live, and arguments stay text', async ({ berth, page }) => {
  await writeFile(join(berth.work, 'parent'), `read line; sh -c 'sleep 600; :' "$1"; :`);
  const { id } = await start(berth, '--name', 'tree', '--', 'sh', 'parent', markup);
  await visit(page, 'session', id, 'processes');
  const level = (n: number) => page.locator(`tr[aria-level="${n}"] code`).allTextContents();
  await expect.poll(() => level(1)).toEqual([`sh parent '${markup}'`]);
  await berth.run('keys', 'tree', 'Enter');
  await expect.poll(() => level(3)).toEqual(['sleep 600']);
  expect((await level(2))[0]).toContain(markup);

  await page.keyboard.type('jjj');
  expect(await page.locator(':focus code').textContent()).toBe('sleep 600');

  await page.getByRole('link', { name: 'Events' }).click();
  await expect.poll(() => page.locator('summary b').allTextContents()).toEqual(['session.started']);
  await page.getByLabel('Include processes').check();
  // The oldest is the leader's. A sample can catch any other between its fork and its exec, with its parent's arguments.
  const starts = page.locator('summary', { hasText: 'process.started' });
  await expect.poll(() => starts.count()).toBe(3);
  expect(await starts.last().textContent()).toContain(`sh parent '${markup}'`);
  await berth.run('stop', 'tree');
  await page.getByLabel('Include processes').uncheck();
  await expect.poll(() => page.locator('summary b').allTextContents()).toEqual(['session.ended', 'session.started']);
  await page.getByLabel('Include processes').blur();
  await page.keyboard.type('jjk\n');
  await page.getByText('"status": "stopped"').waitFor();
  expect(await page.locator('main img').count()).toBe(0);

  await berth.run('rm', 'tree');
  await page.getByText('There is no such session').waitFor();
});

test('a piped session shows both streams, and takes lines and the end of input', async ({ berth, page }) => {
  const { id } = await start(berth, '--pipe', '--', 'sh', '-c', 'seq 100000; read line; echo oops >&2; sort');
  await visit(page, 'session', id);
  await shows(page, '99999\n100000');
  const box = page.getByLabel('A line for stdin');
  for (const line of ['go', 'pear', 'apple']) {
    await box.fill(line);
    await box.press('Enter');
    await expect.poll(() => box.inputValue()).toBe('');
  }
  await shows(page, 'oops');
  await page.getByRole('button', { name: 'End input' }).click();
  await shows(page, 'apple\npear');
  await page.getByText('This session has exited').waitFor();
});

test('a headless agent is prompted, and its question answered', async ({ berth, page }) => {
  const { id } = await start(berth, '--agent', 'acp', '-e', `ASK=${markup}`, '--', join(import.meta.dirname, 'testdata/acp.sh'));
  await visit(page, 'session', id);
  await page.getByLabel('Prompt the agent').fill('Tidy up');
  await page.keyboard.press('Enter');
  await page.locator('.session-reason').getByText(markup).waitFor();
  await page.getByRole('button', { name: 'Deny' }).click();
  await expect.poll(() => readFile(join(berth.work, 'heard'), 'utf8')).toContain('"optionId":"no"');
  await page.getByRole('log').getByText('Tidy up').waitFor();
  await page.getByRole('button', { name: 'Transcript' }).click();
  await shows(page, 'user: Tidy up');
});
