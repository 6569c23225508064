// The rows of docs/limits.md for a plugin's view, at each limit and just over it. make limits runs these.
import type { Issue } from '@berth/sdk';
import { join } from 'node:path';
import type { Locator, Page } from 'playwright-core';
import { afterAll, beforeAll, expect } from 'vitest';
import type { Toast } from '../frame/src/protocol.ts';
import type { Berth } from './harness.ts';
import { limit } from './limit.ts';
import { stopClock, test } from './limit-rig.ts';
import { buildPlugin, type BuiltPlugin, testdata } from './plugin-rig.ts';

/** What the plugin's page puts in its frame. */
declare const hooks: Record<'measure' | 'hold', (params?: object) => Promise<unknown>> & { toast: (toast: Toast) => void };

let built: BuiltPlugin;
beforeAll(async () => void (built = await buildPlugin(join(testdata, 'limits'))));
afterAll(() => built.remove());

const outputOf = (page: Page, title: string) => page.frameLocator(`iframe[title="${title}"]`).locator('output');
const says = (output: Locator, text: string) => expect.poll(() => output.textContent()).toBe(text);
const act = <T>(berth: Berth, key: string, params = {}) => berth.json<T>('plugin', 'action', 'limits', key, JSON.stringify(params));

/** Opens the plugin's page, and returns an element of it once its stream is open. */
async function open(berth: Berth, page: Page): Promise<Locator> {
  await berth.run('plugin', 'install', '--yes', built.dir);
  await page.getByRole('link', { name: 'Probe' }).click();
  await outputOf(page, 'Probe').waitFor();
  return outputOf(page, 'Probe');
}

test('the plugin agrees with the SDK’s types', async () => {
  await expect(built.tool('tsc')).resolves.toMatchObject({ stdout: '' });
});

test('a message', async ({ berth, page }) => {
  const most = limit('a message from a frame');
  const room = most - JSON.stringify({ jsonrpc: '2.0', id: 9, method: 'action', params: { key: 'measure', params: { text: '' } } }).length;
  const view = await open(berth, page);
  const send = (n: number) => view.evaluate((_, n) => hooks.measure({ text: 'x'.repeat(n) }), n);
  await expect(send(room + 1)).rejects.toThrow(String(most));
  expect(await send(room)).toBe(room);
});

test('an attached file', async ({ berth, page }) => {
  const most = limit('a file that a view attaches to an issue');
  const view = await open(berth, page);
  const { id, companyId } = await act<Issue>(berth, 'issue');
  const attach = (size: number) => view.evaluate(async (_, [url, size]) => {
    const body = new FormData();
    body.append('file', new File([new Uint8Array(size)], 'zeros'));
    return (await fetch(url, { method: 'POST', body })).status;
  }, [`/api/companies/${companyId}/issues/${id}/attachments`, size] as const);
  expect([await attach(most + 1), await attach(most)]).toEqual([413, 201]);
  expect(await berth.json('call', 'attachment.list', JSON.stringify({ issueId: id }))).toMatchObject([{ byteSize: most }]);
});

test('calls and streams', async ({ berth, page }) => {
  const most = limit('calls and streams in progress, for each frame');
  const view = await open(berth, page);
  const hold = (n: number) => view.evaluateHandle((_, n) => Array.from({ length: n }, () => hooks.hold()), n);
  const call = () => view.evaluate(() => hooks.measure({ text: 'x' }));
  const held = [await hold(most - 2)]; // the stream is one more
  expect(await call()).toBe(1);
  held.push(await hold(1));
  await expect(call()).rejects.toThrow(`the limit of ${most} calls`);
  await page.getByRole('button', { name: 'Stuck' }).click();
  await says(outputOf(page, 'Stuck'), 'open'); // another frame's calls pass
  await act(berth, 'release');
  for (const calls of held) await calls.evaluate((all) => Promise.all(all));
  expect(await call()).toBe(1);
});

test('a stream’s events', async ({ berth, page }) => {
  const most = limit('events that usePluginStream keeps');
  const view = await open(berth, page);
  await act(berth, 'emit', { count: most });
  await says(view, `${most} events, 1 to ${most}`);
  await act(berth, 'emit', { count: 1 });
  await says(view, `${most} events, 2 to ${most + 1}`);
});

test('a toast’s text and time', async ({ berth, page }) => {
  const [characters, ms] = [limit("a toast's text"), limit('a toast')];
  await page.clock.install();
  const view = await open(berth, page);
  await stopClock(page);
  const [whole, cut] = ['a'.repeat(characters), 'b'.repeat(characters)];
  const shown = (...texts: string[]) => expect.poll(() => page.locator('.toasts .grow').allTextContents()).toEqual(texts.map((text) => `Limits: ${text}`));
  await view.evaluate((_, toasts) => toasts.forEach(hooks.toast), [{ title: whole, ttlMs: ms - 1 }, { title: `${cut}c`, ttlMs: ms + 1 }]);
  await shown(whole, cut);
  await page.clock.runFor(ms - 2);
  await shown(whole, cut);
  await page.clock.runFor(1);
  await shown(cut);
  await page.clock.runFor(1);
  await shown();
});

test('close handlers', async ({ berth, page }) => {
  const ms = limit('each round of close handlers');
  await page.clock.install();
  await open(berth, page);
  await page.getByRole('button', { name: 'Stuck' }).click();
  const [round, overlay] = [outputOf(page, 'Stuck'), page.locator('.plugin-overlay')];
  await says(round, 'open');
  await stopClock(page);
  await page.getByRole('button', { name: 'Close', exact: true }).click();
  await says(round, 'before');
  await page.clock.runFor(ms - 1);
  expect(await overlay.isVisible()).toBe(true);
  await page.clock.runFor(1);
  await says(round, 'after');
  expect(await overlay.isVisible()).toBe(false);
  await page.clock.runFor(ms - 1);
  await says(round, 'after');
  await page.clock.runFor(1);
  await overlay.waitFor({ state: 'detached' });
});
