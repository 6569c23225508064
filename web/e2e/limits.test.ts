// The console's rows of docs/limits.md, with one thing more than each limit. make limits runs these.
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Locator } from 'playwright-core';
import { expect } from 'vitest';
import { boot } from './kernel-rig.ts';
import { limit } from './limit.ts';
import { connect, has, test, times } from './limit-rig.ts';
import { shows, start, visit } from './screen.ts';

/** Wants as many things as the limit, and the last one after a press of the button. */
async function pages(things: Locator, most: number, button: string) {
  await has(things, most);
  await things.page().getByRole('button', { name: button }).click();
  await has(things, most + 1);
}

test('sessions, suggestions and tiles', async ({ berth, page }) => {
  const client = await connect(berth);
  const [rows, tiles] = [limit('sessions in a section'), limit('tiles in the grid')];
  await times(rows + 1, async (i) => {
    const cwd = join(berth.work, String(i));
    await mkdir(cwd);
    await client.session.wait({ session: (await client.session.run({ command: ['true', String(i)], cwd, mode: 'pipe' })).id });
  });
  await pages(page.locator('section ul.card > li'), rows, 'Show more');
  await page.getByRole('button', { name: 'New session' }).click();
  for (const list of ['#commands', '#folders']) await has(page.locator(`${list} option`), limit('suggested commands, and folders'));
  await page.keyboard.press('Escape');

  await berth.run('prune');
  await times(tiles + 1, () => client.session.run({ command: ['cat'], cwd: berth.work }));
  await visit(page, 'grid');
  await page.getByRole('button', { name: 'Choose' }).click();
  for (const box of await page.getByRole('dialog').getByRole('checkbox').all()) await box.check();
  await page.getByRole('button', { name: 'Show' }).click();
  await page.getByText(`The grid has room for ${tiles} sessions. Clear 1 of them.`).waitFor();
  await page.getByRole('dialog').getByRole('checkbox').first().uncheck();
  await page.getByRole('button', { name: 'Show' }).click();
  await has(page.locator('.tile'), tiles);
});

test('the board and the company', async ({ berth, page }) => {
  const client = await connect(berth);
  const [forms, waiting] = [limit('open forms in Needs you'), limit('what waits for you in the sidebar')];
  const cards = limit('cards in a column, and entries in a thread beside the pending ones');
  const [rows, runs] = [limit('rows in a tab of the company'), limit("an agent's or a routine's runs")];
  await times(waiting + 1, (i) => client.call('approval.add', { title: `approval ${i}` }));
  await has(page.getByRole('navigation', { name: 'Waiting for you' }).getByRole('link'), waiting);
  await has(page.locator('.pending'), waiting + 1);
  await has(page.locator('.pending').getByRole('button', { name: 'Answer' }), waiting + 1 - forms);

  await times(cards + 1, () => client.call('issue.add', { title: 't', status: 'backlog' }));
  await times(cards + 1, () => client.call('issue.comment', { issueId: 'BER-1', body: 'b' }));
  await page.locator('.sidebar').getByRole('link', { name: 'Board' }).click();
  await pages(page.getByRole('region', { name: 'Backlog' }).locator('.identifier'), cards, 'Show more');
  await page.locator('.identifier').getByText('BER-1', { exact: true }).click();
  await pages(page.locator('article.entry'), cards, 'Show earlier');

  const { id } = await client.call('agent.add', { name: 'busy', command: ['true'] });
  await client.call('agent.pause', { id });
  await times(runs + 1, () => client.call('issue.add', { title: 't', assigneeAgentId: id }));
  await times(rows, (i) => client.call('agent.add', { name: `a${i}`, command: ['true'] }));
  await page.locator('.sidebar').getByRole('link', { name: 'Company' }).click();
  await page.locator('.tabs').getByRole('link', { name: 'Agents' }).click();
  await pages(page.locator('tbody tr'), rows, 'Show more');
  await page.getByRole('link', { name: 'busy' }).click();
  await has(page.getByRole('region', { name: `The newest ${runs} runs` }).locator('tbody tr'), runs);
});

test('a folder and a download', async ({ berth, page }) => {
  const [entries, bytes] = [limit("a folder's entries at first"), limit('a download')];
  await berth.run('sandbox', 'create', 'box');
  await berth.run('sandbox', 'exec', 'box', '--', 'sh', '-c', `seq ${entries} | xargs touch; truncate -s ${bytes + 1} large`);
  await visit(page, 'sandboxes', 'box', 'files');
  await pages(page.locator('a.row[data-item]'), entries, 'Show more');
  await page.getByRole('link', { name: 'large' }).click();
  await page.getByRole('button', { name: 'Download' }).click();
  await page.getByText(`The console downloads up to ${bytes >> 20}`).waitFor();
});

test('a paste', async ({ berth, page }) => {
  const most = limit('a paste in the page');
  const { id } = await start(berth, '--', 'sh', '-c', `stty raw -echo; echo ready; head -c ${most} | tr -d a | wc -c >others`);
  await berth.run('wait', id, '--for', 'ready');
  await visit(page, 'session', id);
  const paste = (text: string, n: number) =>
    page.locator('.xterm textarea').evaluate((box, [text, n]) => {
      const clipboardData = new DataTransfer();
      clipboardData.setData('text/plain', text.repeat(n));
      box.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true, cancelable: true }));
    }, [text, n] as const);
  await page.locator('.xterm').click();
  await paste('b', most + 1);
  await page.getByText('Nothing was pasted').waitFor();
  await paste('a', most);
  await berth.run('wait', id);
  expect(await berth.run('run', '--', 'cat', 'others')).toBe('0\n');
});

test('a piped session’s output, and its events', async ({ berth, page }) => {
  const [bytes, events] = [limit("a piped session's earlier output"), limit("a session's events")];
  for (const size of [bytes, bytes + 1]) {
    const { id } = await start(berth, '--pipe', '--', 'sh', '-c', `printf AB; head -c ${size - 3} /dev/zero; printf Z`);
    await berth.run('wait', id);
    await visit(page, 'session', id);
    await shows(page, size === bytes ? 'ABZ' : /(?<!A)BZ/);
  }
  const client = await connect(berth);
  const { id: session } = await start(berth, '--', 'cat');
  for (let cols = 1; cols <= events; cols++) await client.call('session.resize', { session, cols, rows: 1 });
  await visit(page, 'session', session, 'events');
  await has(page.locator('summary[data-item]'), events);
});

test('a Kernel’s sessions', async ({ page }) => {
  const most = limit('sessions of one Kernel at once, until their streams close');
  await boot(page);
  await page.evaluate((n) => Promise.all(Array.from({ length: n }, () => rig.sh('exec cat', true))).then(() => undefined), most);
  await expect(page.evaluate(() => rig.sh('true', true))).rejects.toThrow(`at most ${most} sessions`);
});
