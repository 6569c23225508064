// The console's page of plugins, and the SDK's components, with a plugin that is built on the real SDK.
import type { Plugin } from '@berth/sdk';
import { join } from 'node:path';
import type { Locator, Page } from 'playwright-core';
import { afterAll, beforeAll, expect } from 'vitest';
import { type Berth, test } from './harness.ts';
import { buildPlugin, type BuiltPlugin, testdata } from './plugin-rig.ts';

const markup = '<b id=forged>';

let built: BuiltPlugin;
beforeAll(async () => void (built = await buildPlugin(join(testdata, 'gallery'))));
afterAll(() => built.remove());

const open = (page: Page, hash: string) => page.goto(new URL(hash, page.url()).href);
const button = (within: Page | Locator, name: string) => within.getByRole('button', { name, exact: true });
const tab = (page: Page, name: string) => page.locator('.tabs').getByText(name).click();
const status = (page: Page, word: string) => page.locator('.page > header').getByText(word, { exact: true }).waitFor();
const texts = (of: Locator) => expect.poll(() => of.allTextContents());
const show = (berth: Berth) => berth.json<Plugin>('plugin', 'show', 'gallery');

async function flip(page: Page, name: string, checked: boolean) {
  await page.getByRole('switch', { name }).click();
  await page.getByRole('switch', { name, checked }).waitFor();
}

test('a plugin is watched, granted things, run and removed', async ({ berth, page }) => {
  await page.getByRole('link', { name: 'Plugins' }).click();
  await page.getByText('No plugins').waitFor();
  await berth.run('plugin', 'install', '--yes', built.dir);
  await page.getByRole('link', { name: `Gallery ${markup} ready` }).waitFor();
  await page.getByRole('link', { name: `Gallery ${markup} ready` }).click();
  const health = page.getByText(/^check \d+$/);
  const checked = await health.textContent();
  await button(page, 'Check now').click();
  await expect.poll(() => health.textContent()).not.toBe(checked);

  await tab(page, 'Access');
  await flip(page, 'issues.read', false);
  await page.getByLabel('New host').fill('not a host');
  await button(page, 'Allow').click();
  await page.getByRole('alert').getByText('not a host').waitFor();
  await page.getByLabel('New host').fill('example.invalid:443');
  await button(page, 'Allow').click();
  await page.getByLabel('Path of Notes').fill(berth.work);
  await page.getByLabel('Read-only').check();
  await button(page, 'Grant').click();
  await button(page, 'Revoke').waitFor();
  const narrowed = await show(berth);
  expect(narrowed).toMatchObject({ allow: ['example.invalid:443'], folders: [{ path: berth.work, writable: false }] });
  expect(narrowed.granted).not.toContain('issues.read');
  await flip(page, 'issues.read', true);
  await button(page, 'Remove example.invalid:443').click();
  await button(page, 'Revoke').click();
  await page.getByRole('switch', { name: 'no sandbox' }).click();
  await button(page, 'Trust').click();
  await page.getByRole('dialog').waitFor({ state: 'detached' });
  expect(await show(berth)).toMatchObject({ allow: [], folders: [], trusted: true });
  await flip(page, 'no sandbox', false);

  await tab(page, 'Jobs');
  for (const [job, outcome] of [['Sync', 'succeeded'], ['Fail', `broken ${markup}`]] as const) {
    await button(page.getByRole('region', { name: job }), 'Run now').click();
    await page.getByRole('region', { name: job }).getByText(outcome).waitFor();
  }

  await tab(page, 'Webhooks');
  await page.getByText('None so far').waitFor();
  const url = await page.locator('.plugin-copy').innerText();
  for (const body of ['good', 'bad']) await (await fetch(url, { method: 'POST', body })).text();
  await texts(page.locator('.plugin-run .badge')).toEqual(['failed', 'success']);

  await tab(page, 'Logs');
  await page.getByText(`synced ${markup} {"items":3}`).waitFor();
  await page.getByLabel('Search the log').fill('synced');
  await berth.run('plugin', 'job', 'gallery', 'sync');
  await texts(page.getByRole('log').locator('b')).toEqual(['info', 'info']);
  await page.getByLabel('Level').selectOption('Errors');
  await page.getByText('No line matches').waitFor();

  await tab(page, 'Tools');
  await page.getByText('Says hello').click();
  await button(page, 'Run').click();
  await page.getByText('This is required').waitFor();
  await page.getByLabel('Who').fill(markup);
  await button(page, 'Run').click();
  await page.getByText(`Hello, ${markup}`).waitFor();
  expect(await page.locator('#forged').count()).toBe(0);
  await page.getByText('Ends the worker').click();
  await button(page, 'Run').last().click();
  await tab(page, 'Overview');
  await page.getByText('Restarts after failures').waitFor();
  await button(page, 'Restart').click();
  await page.getByText('Restarts after failures').waitFor({ state: 'detached' });

  await button(page, 'Disable').click();
  await status(page, 'disabled');
  await button(page, 'Enable').click();
  await status(page, 'ready');
  await page.setViewportSize({ width: 375, height: 700 });
  for (const name of await page.locator('.tabs a').allTextContents()) {
    await tab(page, name);
    await page.locator('.tabs [aria-current]').getByText(name).waitFor();
    const body = page.locator('.plugin-body:has(.card), .plugin-log:has(time)');
    expect(await body.evaluate((one) => one.scrollWidth), `${name} fits a phone`).toBeLessThanOrEqual(375);
  }
  await button(page, 'Remove').click();
  await button(page.getByRole('dialog'), 'Remove').click();
  await page.getByText('No plugins').waitFor();
});

test('a config is edited as a form or as JSON, for each company, and nothing in it is lost', async ({ berth, page }) => {
  const config = (...args: string[]) => berth.json('plugin', 'config', 'gallery', ...args);
  const field = (name: string) => page.getByLabel(name, { exact: true });
  const complaint = (name: string) => expect.poll(() => field(name).evaluate((one) => document.getElementById(one.getAttribute('aria-describedby')!)?.textContent));
  const save = () => button(page, 'Save').click();
  await berth.run('plugin', 'install', '--yes', built.dir);
  await open(page, '#/plugins/gallery/config');
  await save();
  await complaint('Channel').toBe('This is required.');
  await field('Channel').fill('closed');
  await field('Times').fill('9');
  await save();
  await complaint('Times').toMatch(/maximum/);
  await expect.poll(() => field('Times').and(page.locator(':focus')).count()).toBe(1);
  await field('Times').fill('0');
  await field('Labels').fill('bug\nmuch too long');
  await save();
  await complaint('Labels').toMatch(/^Item 2/);
  await field('Labels').fill('bug\n\nidea\n');
  await save();
  await page.getByRole('alert').getByText('that channel is closed').waitFor();
  expect(await config()).toEqual({});

  await berth.run('secret', 'set', 'TOKEN', 'hush');
  await field('API token').selectOption('TOKEN');
  await field('Channel').fill('loud');
  await field('Dry run').selectOption('No');
  await field('Routes').fill('[{');
  await button(page, 'Edit as JSON').click(); // which is refused, as it would drop that text
  await field('Routes').fill('[{"to": 1}]');
  await save();
  await page.getByText('it is loud there').waitFor();
  const token = { type: 'secret_ref', secretId: 'TOKEN' };
  expect(await config()).toEqual({ channel: 'loud', token, mode: 'careful', dryRun: false, labels: ['bug', 'idea'], retry: { times: 0 }, routes: [{ to: 1 }] });

  const odd = { channel: 'two\nlines', token: { ...token, version: 2 }, mode: 3, labels: ['', 'a\nb'], retry: { extra: null }, unknown: [markup] };
  await config(JSON.stringify(odd));
  await page.getByText('shown only as JSON: unknown').waitFor();
  expect(await field('Channel').inputValue()).toBe('two\nlines');
  await field('Times').fill('2');
  await button(page, 'Edit as JSON').click();
  const edited = { ...odd, retry: { extra: null, times: 2 } };
  expect(JSON.parse(await field('Config as JSON').inputValue())).toEqual(edited);
  await config('{"channel": "elsewhere"}');
  await page.getByText('changed elsewhere').waitFor();
  await field('Config as JSON').fill('[]');
  await page.getByText('A config is a JSON object').waitFor();
  await field('Config as JSON').fill(JSON.stringify(edited));
  await save();
  await page.getByText('changed elsewhere').waitFor({ state: 'detached' });
  expect(await config()).toEqual(edited);

  await berth.run('company', 'add', markup);
  await page.getByRole('main').getByLabel('Company').selectOption(`${markup} (not enabled)`);
  await field('Channel').fill('theirs');
  await save();
  await expect.poll(() => config('--company', markup)).toEqual({ channel: 'theirs', mode: 'careful' });
  expect(await config()).toEqual(edited);
  await tab(page, 'Overview');
  await flip(page, markup, true);
  expect((await show(berth)).companies).toHaveLength(2);
  expect(await page.locator('#forged').count()).toBe(0);
});

/** Fills the board, and returns the ids of the agent Ada and the project Site. */
async function addRecords(berth: Berth): Promise<string[]> {
  const add = async (kind: string, params: object) => (await berth.json<{ id: string }>('call', `${kind}.add`, JSON.stringify(params))).id;
  const ids = [await add('agent', { name: 'Ada', role: 'engineer', command: ['true'] }), await add('project', { name: 'Site', dir: berth.work })];
  await berth.run('agent', 'pause', 'Ada');
  await berth.run('agent', 'rm', await add('agent', { name: 'Gone', command: ['true'] }));
  for (const [title, status, projectId] of [[`Ingest ${markup}`, 'in_progress', 'Site'], ['Lint', 'done', 'Site'], ['Index', 'done', 'Site'], ['Later', 'todo', 'Site'], ['Other', 'done']]) {
    await add('issue', { title, status, projectId, priority: 'high', assigneeAgentId: 'Ada' });
  }
  return ids;
}

test('the SDK’s components show what they are given, and tell of what the user does', async ({ berth, page }) => {
  await Promise.all([berth.run('plugin', 'install', '--yes', built.dir), built.tool('tsc')]);
  const prefix = (await berth.json<{ issuePrefix: string }[]>('company', 'ls'))[0]!.issuePrefix;
  const [ada, site] = await addRecords(berth);
  await open(page, `#/app/${prefix}/gallery`);
  const frame = page.frameLocator('iframe');
  const part = (name: string) => frame.getByRole('region', { name, exact: true });
  const told = (text: string) => texts(frame.locator('main > output')).toEqual([text]);
  const keys = async (...names: string[]) => { for (const name of names) await page.keyboard.press(name); };

  await told(`caught ["thrown ${markup}"]`);
  expect(await part('Figures').textContent()).toMatch(/Synced12,84012\.5%Latency0\.0004s.*pendingOwner<b id=forged>Failures0thrown/);
  for (const chart of ['Line', 'Bars']) {
    await part(chart).getByRole('img').hover({ position: { x: 2, y: 20 } });
    await part(chart).getByText('day 0: 12').waitFor();
    await texts(part(chart).locator('.sdk-ticks small')).toEqual(['60', '40', '20', '0', '-20']);
  }
  expect(await part('Editor').getByRole('log').evaluate((log) => log.scrollTop)).toBeGreaterThan(0);

  await part('Markdown').getByText(`Some bold, <code> &amp; © ${markup} and a page, [[nowhere]], [[code]].`).waitFor();
  await part('Markdown').getByText('<img src=x').waitFor();
  expect(await part('Markdown').locator('a').evaluateAll((links) => links.map((link) => link.getAttribute('href'))))
    .toEqual([`/#/app/${prefix}/gallery/guide/start%20here`, 'https://example.invalid/?a&b', 'https://example.invalid/p.png']);
  await texts(part('Markdown').locator('h2, li:has(:checked), td')).toEqual(['Release notes', 'done', 'pages', '7']);
  await part('Markdown').getByRole('link', { name: 'a page' }).click();
  await page.waitForURL('**/gallery/guide/start%20here');

  await part('Editor').getByRole('textbox').click();
  await keys('Control+a', 'Control+b');
  await button(part('Editor'), 'Heading').click();
  await keys('Control+Enter');
  await told('submit ["## **plain**"]');
  await button(part('Editor'), 'Preview').click();
  await texts(part('Editor').locator('h2 strong')).toEqual(['plain']);
  await button(part('Editor'), 'Double').click();
  await told('success ["double",42]');
  await button(part('Editor'), 'Break').click();
  await button(frame.getByRole('alertdialog'), 'Confirm').click();
  await part('Editor').getByRole('alert').getByText(`broken ${markup}`).waitFor();

  await frame.getByRole('treeitem').first().click();
  expect(await frame.locator('[role=tree] :indeterminate').count()).toBe(1);
  await keys('ArrowRight', 'Enter', 'Space', 'ArrowLeft');
  await texts(frame.getByRole('treeitem', { selected: true })).toEqual(['index.md']);
  expect(await frame.locator('[role=tree] :checked').count()).toBe(3);
  await keys('ArrowLeft');
  await texts(frame.getByRole('treeitem')).toEqual(['wiki', 'constructor', markup]);
  expect(await part('Files').getByText('deep').count()).toBe(0);
  await part('Files').getByText('2: {1}').click();
  await part('Files').getByText('deep: true').waitFor();

  await button(part('Table'), 'Size').click();
  await texts(part('Table').locator('td')).toEqual(['two', '9', markup, '10']);
  await button(part('Table'), 'Next page').click();
  await texts(part('Table').locator('td')).toEqual(['three', '100']);
  await button(part('Paged table'), 'Size').dblclick();
  await told('sort ["size","desc"]');
  await button(part('Paged table'), 'Next page').click();
  await told('page [2]');
  await texts(part('Paged table').locator('td:last-child, footer')).toEqual(['10', '9', '100', '4–6 of 7']);

  await texts(part('Issues').locator('summary')).toEqual(['In progress 1', 'Done 2']);
  await part('Issues').getByRole('searchbox').fill(`ingest ${prefix.toLowerCase()}-1`);
  await texts(part('Issues').getByRole('link')).toEqual([expect.stringMatching(`^${prefix}-1Ingest ${markup}highAda\\w{3} \\d+$`)]);
  await frame.getByRole('group', { name: 'Lint' }).getByRole('switch').click();
  await told('toggle ["lint",true]');
  await button(frame.getByRole('group', { name: 'Lint' }), 'Run now').click();
  await told('run ["lint"]');
  expect(await button(frame.getByRole('group', { name: 'Index' }), 'Run now').isDisabled()).toBe(true);
  expect(await frame.locator('#forged').count()).toBe(0);

  // Here the frame is only as high as its content.
  await open(page, '#/plugins/gallery/config');
  const pickers = page.frameLocator('iframe[title=Pickers]').locator('#root');
  const assignee = pickers.getByRole('button', { name: 'Maintainer' });
  await assignee.getByText('Assignee').click();
  await texts(pickers.getByRole('option')).toEqual(['No assignee ', 'owner ', 'Ada engineer']);
  await page.keyboard.type('engin');
  await keys('Enter');
  await button(pickers, 'Project').click();
  await texts(pickers.getByRole('option')).toEqual(['No project ', 'Site ']);
  await pickers.getByRole('option', { name: 'Site' }).click();
  await texts(pickers.locator('output')).toEqual([JSON.stringify({ assigneeAgentId: ada, assigneeUserId: null, project: site })]);
  await assignee.click();
  await keys('ArrowUp', 'Escape');
  await pickers.getByRole('listbox').waitFor({ state: 'hidden' });
  expect(await assignee.textContent()).toBe('Ada');
});
