// The console of a teammate who was invited.
import type { AuditEntry, NewInvite, Session } from '@berth/sdk';
import { expect } from 'vitest';
import { shoot, test } from './harness.ts';

test('a viewer joins, watches a terminal, types once promoted, and is cut off', async ({ berth, browser, page: owner }) => {
  await owner.getByText('No sessions yet').waitFor();
  const shell = await berth.json<Session>('run', '-d', '--name', 'shell', '--', 'cat');
  await berth.run('issue', 'add', 'Look at this');
  const page = await browser.newPage();
  await page.goto((await berth.json<NewInvite>('invite', 'add')).url);
  await page.getByLabel('Your name').fill('vic');
  await shoot(page, 'member-join');
  await page.getByRole('button', { name: 'Join' }).click();

  const go = (name: string) => page.locator('.sidebar').getByRole('link', { name }).click();
  await page.getByRole('link', { name: 'shell' }).waitFor();
  expect(await page.getByRole('link', { name: /Mail|Sandboxes|Plugins/ }).count()).toBe(0);
  expect(await page.getByRole('button', { name: /New session|Stop|Restart/ }).count()).toBe(0);
  await go('Board');
  await page.getByText('Look at this').click();
  await page.getByRole('heading', { name: 'Look at this' }).waitFor();
  await go('Settings');
  await page.getByText('As vic, with the role viewer').waitFor();
  await go('Sessions');
  await page.getByRole('link', { name: 'shell' }).click();
  await page.getByText('but not type in it').waitFor();
  await page.locator('.term-box').click();
  await page.keyboard.type('unheard');
  await shoot(page, 'member-watching');
  expect(await berth.json<Session>('show', 'shell')).toMatchObject({ cols: shell.cols, rows: shell.rows });
  expect(await berth.json<AuditEntry[]>('audit', '--decision', 'deny')).toEqual([]);

  await berth.run('member', 'edit', 'vic', '--role', 'operator');
  await page.getByText('Ctrl-Shift-V').waitFor();
  await expect.poll(async () => (await berth.json<Session>('show', 'shell')).cols).not.toBe(shell.cols);
  await page.keyboard.type('typed');
  await expect.poll(() => berth.run('logs', 'shell')).toBe('typed');

  await berth.run('member', 'edit', 'vic', '--status', 'suspended');
  await page.getByText('You are signed out').waitFor();
  await page.close();
});
