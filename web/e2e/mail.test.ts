// Mail and its settings in the console.
import type { MailSettings, Message, MessagePage, Sent } from '@berth/sdk';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Page, WebSocketRoute } from 'playwright-core';
import { expect } from 'vitest';
import { type Berth, test } from './harness.ts';

const markup = '<img src=x onerror="throw 1"><b id="forged">bold</b>';

const start = (berth: Berth, name: string, script = ':') => berth.run('run', '-d', '--name', name, '--', 'sh', '-c', `${script}\nexec cat`);
const open = (page: Page, hash: string) => page.goto(new URL(hash, page.url()).href);
const press = (page: Page, name: string) => page.getByRole('button', { name, exact: true }).click();
const letter = (page: Page, text: string) => page.getByRole('article').filter({ hasText: text });
const states = (page: Page, text: string) => expect.poll(() => letter(page, text).locator('summary .badge').allTextContents());
const all = async (berth: Berth): Promise<Message[]> => (await berth.json<MessagePage>('call', 'mail.list', '{"limit":1000}')).messages;
const unread = async (berth: Berth) => (await berth.json<{ count: number }>('call', 'mail.unread', '{}')).count;
const send = (berth: Berth, ...args: string[]) => berth.json<Sent>('send', ...args);

test('the owner reads a request, which only then is received, and answers it', async ({ berth, page }) => {
  await open(page, '#/mail/inbox');
  await page.getByText('Your inbox is empty').waitFor();
  const request = {
    targets: ['owner'], kind: 'request', subject: `Subject ${markup}`, text: `May I? ${markup}`, paths: [`/src/${markup}`],
    references: [{ sessionId: 'earlier', seq: 7, text: `Quoted ${markup}` }],
  };
  await writeFile(join(berth.work, 'request'), JSON.stringify(request));
  await start(berth, 'asker', 'berth call mail.send "$(cat request)"; berth inbox --wait');

  const row = page.getByRole('link', { name: request.subject });
  await row.getByText('unread').waitFor();
  expect(await all(berth)).toMatchObject([{ status: 'pending', receipt: 'not_sent' }]);
  await row.click();
  await states(page, 'May I?').toEqual(['accepted', 'received', 'awaiting reply']);
  const shown = await letter(page, 'May I?').textContent();
  for (const start of ['Subject ', 'May I? ', '/src/', 'Quoted ']) expect(shown).toContain(start + markup);
  expect(await page.locator('#forged, img[src=x]').count()).toBe(0);
  await letter(page, 'May I?').locator('summary').click();
  await page.getByText('though not that anyone acted on it').waitFor();

  await page.getByLabel('Reply to asker').fill('Go ahead');
  await page.keyboard.press('Control+Enter');
  await states(page, 'May I?').toEqual(['accepted', 'received', 'answered']);
  await states(page, 'Go ahead').toEqual(['accepted', 'received']);
  await page.getByLabel('Follow up with asker').fill('One more thing');
  await press(page, 'Send');
  await states(page, 'One more thing').toEqual(['pending', 'no receipt']);
});

test('a message stays unread while it is out of view, or its tab is hidden', async ({ berth, page }) => {
  await start(berth, 'writer', `
    id=$(berth send owner first); until [ -e read ]; do sleep 0.05; done
    berth send owner --parent "$id" second; berth send owner --parent "$id" "$(seq 200)"`);
  await open(page, '#/mail');
  await page.getByRole('link', { name: 'first' }).click();
  await states(page, 'first').toEqual(['accepted', 'received']);
  const hide = (hidden: boolean) => page.evaluate((value) => {
    Object.defineProperty(document, 'hidden', { value, configurable: true });
    document.dispatchEvent(new Event('visibilitychange'));
  }, hidden);
  await open(page, '#/mail');
  await writeFile(join(berth.work, 'read'), '');
  await page.getByText('2 unread').waitFor();

  await hide(true);
  await page.getByRole('link', { name: 'first' }).click();
  await states(page, '199\n200').toEqual(['pending', 'no receipt']);
  expect(await unread(berth)).toBe(2);
  await hide(false);
  await states(page, '199\n200').toEqual(['accepted', 'received']);
  expect(await unread(berth)).toBe(1);
  await letter(page, 'second').scrollIntoViewIfNeeded();
  await states(page, 'second').toEqual(['accepted', 'received']);
});

test('the owner writes to two sessions, and pauses, cancels and closes', async ({ berth, page }) => {
  await Promise.all([start(berth, 'one'), start(berth, 'two')]);
  await open(page, '#/mail');
  await press(page, 'Pause all');
  await page.getByText('All mail is paused').waitFor();
  await press(page, 'New message');
  await page.getByRole('textbox', { name: 'Message' }).fill('Stop and report');
  await press(page, 'Send');
  await page.getByText('Choose a session').waitFor();
  for (const label of ['one', 'two']) await page.getByRole('combobox').selectOption({ label });
  await page.getByLabel('Ask for a reply').check();
  await press(page, 'Send');
  const statuses = () => expect.poll(() => page.locator('article summary .badge:first-child').allTextContents());
  await statuses().toEqual(['held', 'held']);

  await page.getByRole('button', { name: 'Release' }).first().click();
  await statuses().toEqual(['pending', 'held']);
  await press(page, 'Resume all');
  await statuses().toEqual(['pending', 'pending']);
  await page.getByRole('button', { name: 'Cancel' }).first().click();
  await statuses().toEqual(['cancelled', 'pending']);

  await press(page, 'Pause');
  await page.getByText('Paused by you').waitFor();
  await press(page, 'Resume');
  await page.getByText('Paused by you').waitFor({ state: 'detached' });
  await press(page, 'Close');
  await press(page, 'Close for good');
  await page.getByText('Closed for good by you').waitFor();
  await statuses().toEqual(['cancelled', 'cancelled']);
});

test('unknown messages are rechecked and resolved, and never called received', async ({ berth, page }) => {
  // It takes its mail on a connection that stays open, and never acknowledges it.
  const reader = `
    import { connect } from 'node:net';
    connect(process.argv[2]).resume().write(JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'mail.inbox', params: {} }) + '\\n');`;
  const { socket } = await berth.json<{ socket: string }>('daemon', 'start');
  await writeFile(join(berth.work, 'reader.mjs'), reader);
  await start(berth, 'reader', `until [ -e go ]; do sleep 0.05; done; exec ${process.execPath} reader.mjs ${socket}`);
  const sent = [await send(berth, 'reader', 'kept'), await send(berth, 'reader', 'dropped')];
  await writeFile(join(berth.work, 'go'), '');
  await open(page, `#/mail/chain/${sent[0]?.chainId}`);
  await states(page, 'kept').toEqual(['dispatching', 'no receipt']);
  await berth.run('stop', 'reader');

  await states(page, 'kept').toEqual(['unknown', 'receipt uncertain']);
  await press(page, 'Recheck');
  await page.getByText('still no evidence').waitFor();
  await press(page, 'Resolve as accepted');
  await states(page, 'kept').toEqual(['accepted', 'receipt uncertain']);
  await page.getByRole('link', { name: 'dropped 1 to resolve' }).click();
  await letter(page, 'dropped').getByRole('button', { name: 'Resolve as closed' }).click();
  await states(page, 'dropped').toEqual(['cancelled', 'receipt uncertain']);
});

test('a draft outlives a refusal and a reload, and a lost answer does not send it twice', async ({ berth, page }) => {
  await start(berth, 'peer', 'berth inbox --wait');
  const { chainId } = await send(berth, 'peer', 'Hello');
  let deaf = false;
  let socket: WebSocketRoute | undefined;
  await page.routeWebSocket(/\/wire$/, (near) => {
    socket = near;
    near.connectToServer().onMessage((message) => deaf || near.send(message));
  });
  await open(page, `#/mail/chain/${chainId}`);
  const box = page.getByLabel('Follow up with peer');
  await box.fill('first try');
  await berth.run('mail', 'settings', '--enabled=false');
  await press(page, 'Send');
  await page.getByRole('alert').getByText('mail is turned off').waitFor();
  await berth.run('mail', 'settings', '--enabled');
  await page.reload();
  expect(await box.inputValue()).toBe('first try');

  const losses = { 'first try': () => socket?.close(), 'second try': async () => { await page.reload(); await press(page, 'Send'); } };
  for (const [text, lose] of Object.entries(losses)) {
    const copies = async () => (await all(berth)).filter((message) => message.text === text).length;
    await box.fill(text);
    deaf = true;
    await press(page, 'Send');
    await expect.poll(copies).toBe(1);
    deaf = false;
    await lose();
    await expect.poll(() => box.inputValue()).toBe('');
    expect(await copies()).toBe(1);
  }
});

test('a session’s tab follows its conversations with others, on a phone', async ({ berth, page }) => {
  await page.setViewportSize({ width: 390, height: 844 });
  await start(berth, 'bystander');
  await send(berth, 'bystander', 'Unrelated');
  await start(berth, 'db', `id=$(berth --json inbox --wait | grep -oE '[0-9a-f]{24}' | head -1); berth reply "$id" 'Yes, twice'`);
  await open(page, `#/session/${(await berth.json<{ id: string }>('show', 'db')).id}/mail`);
  await page.getByText('No conversations yet').waitFor();
  await start(berth, 'api', 'berth ask db "Is it safe?"');
  await page.getByRole('link', { name: 'Is it safe?' }).click();
  await states(page, 'Is it safe?').toEqual(['accepted', 'received', 'answered']);
  await page.getByText('This is between sessions').waitFor();
  await page.getByRole('link', { name: 'Back to the list' }).click();
  await expect.poll(() => page.locator('.mail-row:visible').count()).toBe(1);
});

test('long lists come a page at a time', async ({ berth, page }) => {
  await start(berth, 'chatty', 'for i in $(seq 52); do berth send owner "note $i."; done');
  await expect.poll(() => unread(berth)).toBe(52);
  await open(page, '#/mail');
  await expect.poll(() => page.locator('.mail-row').count()).toBe(50);
  await press(page, 'Show older');
  await expect.poll(() => page.locator('.mail-row').count()).toBe(52);
  await page.getByRole('link', { name: 'Inbox 52' }).click();
  await page.getByRole('link', { name: 'note 1. unread' }).click();
  await page.getByRole('link', { name: 'Inbox 51' }).waitFor();
});

test('settings are checked and saved, and storage use is live', async ({ berth, page }) => {
  await start(berth, 'sink');
  await open(page, '#/settings');
  await page.getByText('0 B of 50 MiB').waitFor();
  await page.getByLabel('Deliveries at once').fill('11');
  await page.getByRole('alert').getByText('from 1 to 10').waitFor();
  expect(await page.getByRole('button', { name: 'Save' }).isDisabled()).toBe(true);

  const typed = { 'Deliveries at once': '5', 'Reply timeout': '1.5', 'Receipt timeout': '2', 'Retention': '7', 'Storage limit': '1', 'Undelivered limit': '0.001' };
  for (const [name, text] of Object.entries(typed)) await page.getByLabel(name).fill(text);
  await page.getByLabel('Pause all mail').check();
  await berth.run('mail', 'settings', '--max-hops', '9');
  await press(page, 'Save');
  await page.getByText('settings are saved').waitFor();
  expect(await berth.json<MailSettings>('mail', 'settings')).toMatchObject({
    enabled: true, paused: true, maxConcurrent: 5, requestTimeoutMs: 90_000, receiptTimeoutMs: 120_000, retentionDays: 7, maxHops: 9,
    maxStoredBytes: 1 << 20, maxQueuedBytes: 1049,
  });
  await send(berth, 'sink', 'x'.repeat(1000));
  await page.getByText('1000 B of 1 KiB').waitFor();
  await page.getByText('Nearly full').waitFor();
});
