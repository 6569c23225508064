// The board and an issue's page, as their owner and a viewer use them.
import type { Interaction, Issue, NewInvite, Overview } from '@berth/sdk';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Locator, Page } from 'playwright-core';
import { expect } from 'vitest';
import { repository } from './agents.ts';
import { type Berth, test } from './harness.ts';

const markup = '<img src=x onerror=alert(1)>';
const call = <T>(berth: Berth, method: string, params: object) => berth.json<T>('call', method, JSON.stringify(params));
const press = (within: Page | Locator, name: string) => within.getByRole('button', { name, exact: true }).click();
const region = (page: Page, name: string) => page.getByRole('region', { name, exact: true });
const tab = (page: Page, name: string) => page.locator('.tabs').getByRole('link', { name }).click();
const open = (page: Page, hash: string) => page.evaluate((to) => void (location.hash = to), hash);

/** It asks in its first run. In the next it waits for a line from its terminal, and commits that. */
const coder = `
if [ ! -e .asked ]; then touch .asked; berth call issue.ask '{"issueId":"BER-1","question":"Which limit?","options":["Fifty","Ninety"]}'; exit; fi
rm .asked; echo Type the limit; read n; echo "requests = $n" >limits.txt; git commit -qam limit
berth call issue.comment '{"issueId":"BER-1","body":"It is **raised** [here](javascript:alert(1))"}'; berth issue edit BER-1 --status done`;

test('an issue goes from the board to an agent, whose question, terminal and diff are on its page', async ({ berth, page }) => {
  repository(berth, { 'limits.txt': 'requests = 10\n' });
  await berth.run('project', 'add', 'api', '--dir', '.');
  await berth.run('agent', 'add', 'coder', '--', 'sh', '-c', coder.replaceAll('berth ', `${berth.binary} `));
  await open(page, '#/issues/new');
  const dialog = page.getByRole('dialog');
  await dialog.getByLabel('Title').fill(`Raise ${markup}`);
  await dialog.getByLabel('Assignee').selectOption('coder');
  await dialog.getByLabel('Project').selectOption('api');
  await dialog.getByLabel('Labels').fill('limits');
  await press(dialog, 'Add');
  await region(page, 'In progress').getByRole('link', { name: markup }).getByText('needs you').waitFor();
  expect(await page.title()).toBe('(1) berth');

  await berth.run('issue', 'add', 'Tell the users');
  const second = (column: string) => region(page, column).getByRole('link', { name: 'BER-2' });
  await second('Backlog').dragTo(region(page, 'In review'));
  await second('In review').press('2');
  await second('Todo').and(page.locator(':focus')).waitFor();
  await Promise.all(Array.from({ length: 51 }, (_, i) => berth.run('issue', 'add', `Chore ${i}`)));
  await press(region(page, 'Backlog'), 'Show more');
  await expect.poll(() => region(page, 'Backlog').getByRole('link').count()).toBe(51);
  await page.getByLabel('With label').selectOption('limits');
  await second('Todo').waitFor({ state: 'detached' });
  await region(page, 'In progress').getByRole('link').click();

  await page.getByLabel('Ninety').check();
  await press(page, 'Answer');
  await page.locator('.answer', { hasText: 'Ninety' }).waitFor();
  await tab(page, 'Terminal');
  await page.locator('.xterm').getByText('Type the limit').click({ force: true });
  await page.keyboard.type('90\n');
  await page.getByRole('heading').getByRole('img', { name: 'Done' }).waitFor();
  await tab(page, 'Runs');
  await page.getByText('succeeded').nth(1).waitFor();
  await tab(page, 'Diff');
  await page.getByText('requests = 90').waitFor();
  await press(page, 'Merge');
  await press(dialog, 'Merge');
  await page.getByText('Merged 1 commit').waitFor();
  expect(await readFile(join(berth.work, 'limits.txt'), 'utf8')).toBe('requests = 90\n');
  await tab(page, 'Thread');
  await page.locator('strong', { hasText: 'raised' }).waitFor();
  expect(await page.locator('main img, .sdk-markdown a').count()).toBe(0);
});

test('on a phone, an issue is edited and all that it asks is answered; a viewer only reads', async ({ berth, browser, page }) => {
  await page.setViewportSize({ width: 390, height: 844 });
  const fits = async () => expect(await page.locator('main').evaluate((main) => main.querySelector('.issue-overview, .body')!.scrollWidth)).toBe(390);
  const issueId = (await berth.json<Issue>('issue', 'add', 'Plan the release')).id;
  await berth.run('issue', 'add', 'Fix the build');
  const items = [{ id: 'a', label: 'Linux' }, { id: 'b', label: markup }];
  const ask = (kind: string, payload: object) => call<Interaction>(berth, 'interaction.add', { issueId, kind, payload });
  await ask('request_confirmation', { prompt: 'Ship today?' });
  await ask('request_checkbox_confirmation', { prompt: 'Build which?', options: items, defaultSelectedOptionIds: ['a'] });
  await ask('request_item_verdicts', { prompt: 'Drop which?', items });
  await ask('suggest_tasks', { tasks: [{ clientKey: 'a', title: 'Write notes' }, { clientKey: 'b', title: 'Sing' }] });
  await call(berth, 'approval.add', { title: 'Buy a server' });
  await expect.poll(() => page.title()).toBe('(5) berth');

  const form = (text: string) => page.locator('form', { hasText: text });
  await press(form('Buy a server'), 'Approve');
  await form('Ship today?').getByLabel('If not, why').fill('It is Friday');
  await fits();
  await press(form('Ship today?'), 'Decline');
  await expect.poll(() => page.title()).toBe('(3) berth');
  await region(page, 'Needs you').getByRole('link', { name: 'BER-1' }).first().click();
  await region(page, 'Thread').waitFor();
  await form('Build which?').getByLabel(markup).check();
  await press(page, 'Confirm');
  await press(page, 'Send verdicts');
  await page.getByRole('alert').getByText('at least one item').waitFor();
  await page.getByLabel('approve').first().check();
  await page.getByLabel('reject').last().check();
  await page.getByLabel('Why', { exact: true }).last().fill('Unsafe');
  await press(page, 'Send verdicts');
  await page.getByLabel('Sing').uncheck();
  await press(page, 'Add the issues');
  await region(page, 'Sub-issues').getByText('Write notes').waitFor();
  await expect.poll(() => page.title()).toBe('berth');

  const enter = (label: string, text: string) => page.getByLabel(label).fill(text).then(() => page.keyboard.press('Enter'));
  await enter('Add a blocker', 'BER-1');
  await page.getByText('that makes a cycle').waitFor();
  await press(page, 'Dismiss');
  await enter('Add a blocker', 'BER-2');
  await region(page, 'Blocked by').getByRole('link', { name: 'Fix the build' }).waitFor();
  await page.getByLabel('Priority').selectOption('High');
  await page.getByLabel('Write a comment').fill(`${'long'.repeat(100)} ${markup}`);
  await press(page, 'Comment');
  await page.locator('article', { hasText: 'longlong' }).waitFor();
  const bytes = Buffer.from([0, 255, 60, 128]);
  await page.locator('input[type=file]').setInputFiles({ name: 'a.html', mimeType: 'text/html', buffer: bytes });
  const [download] = await Promise.all([page.waitForEvent('download'), press(page, 'Download')]);
  expect(await readFile(await download.path())).toEqual(bytes);
  await fits();
  expect(await call<Overview>(berth, 'issue.overview', { id: issueId })).toMatchObject({
    issue: { priority: 'high' }, children: [{ title: 'Write notes' }],
    interactions: [
      { status: 'rejected', result: { reason: 'It is Friday' } }, { result: { selectedOptionIds: ['a', 'b'] } },
      { result: { items: [{ verdict: 'approve' }, { verdict: 'reject', reason: 'Unsafe' }] } }, { status: 'accepted' },
    ],
  });

  // An edit does not replace a revision that it has not seen.
  await call(berth, 'document.put', { issueId, key: 'plan', body: 'First' });
  await tab(page, 'Documents');
  await press(page.getByRole('article').filter({ hasText: 'First' }), 'Edit');
  await page.getByLabel('Text').fill('Mine');
  await call(berth, 'document.put', { issueId, key: 'plan', body: 'Theirs' });
  await press(page, 'Save');
  await page.getByRole('alert').waitFor();
  await press(page, 'Write over it');
  await press(page, 'Save');
  await page.getByLabel('Revision').selectOption('2');
  await page.getByText('Theirs').waitFor();

  await ask('request_confirmation', { prompt: 'Ship on Monday?' });
  const viewer = await browser.newPage();
  await viewer.goto((await call<NewInvite>(berth, 'invite.add', { name: 'Vera' })).url);
  await press(viewer, 'Join');
  await viewer.getByRole('link', { name: 'Board' }).click();
  await viewer.getByRole('link', { name: 'Plan the release' }).click();
  await viewer.getByText('Ship on Monday?').waitFor();
  const usable = viewer.locator('main :is(button, select, input, textarea):enabled:visible');
  await expect.poll(() => usable.evaluateAll((all) => all.map((one) => one.ariaLabel ?? one.textContent))).toEqual(['Needs you', 'Download']);
  await viewer.close();
});
