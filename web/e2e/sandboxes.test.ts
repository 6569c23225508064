// Sandboxes in the console.
import type { Sandbox } from '@berth/sdk';
import { once } from 'node:events';
import { readFile, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import type { Page } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import { type Berth, test } from './harness.ts';

const markup = '<img src=x onerror="throw 1"><b id="forged">';

const open = (page: Page, hash: string) => page.goto(new URL(hash, page.url()).href);
const press = (page: Page, name: string) => page.getByRole('button', { name, exact: true }).click();
const confirm = (page: Page, name: string) => page.getByRole('dialog').getByRole('button', { name, exact: true }).click();
const follow = (page: Page, name: string) => page.getByRole('link', { name }).click();
const inside = (berth: Berth, script: string, ...args: string[]) => berth.run('sandbox', 'exec', 'box', '--', 'sh', '-c', script, 'sh', ...args);
const show = (berth: Berth) => berth.json<Sandbox>('sandbox', 'show', 'box');

test('a sandbox is listed with what it was given, and is stopped and removed on confirmation', async ({ berth, page }) => {
  await open(page, '#/sandboxes');
  await page.getByText('No sandboxes').waitFor();
  await berth.run('secret', 'set', 'TOKEN', 'hush');
  await berth.run('sandbox', 'create', 'box', '--allow', 'example.invalid', '--secret', 'TOKEN');
  await berth.run('run', '-d', '--name', 'worker', '--in', 'box', '--', 'cat');
  await follow(page, 'box running');
  await page.getByRole('link', { name: 'worker' }).waitFor();
  expect(await page.locator('.sandbox-facts').textContent()).toMatch(/\/workspace.*example\.invalid.*TOKEN/);

  await press(page, 'Remove');
  await confirm(page, 'Remove');
  await page.getByRole('alert').getByText('force').waitFor();
  await confirm(page, 'Cancel');
  await press(page, 'Stop');
  await confirm(page, 'Stop');
  await follow(page, 'Files');
  await page.getByText('The sandbox is stopped').waitFor();
  expect((await show(berth)).status).toBe('stopped');
  await press(page, 'Start it and browse');
  await page.getByText('This folder is empty').waitFor();

  await press(page, 'Remove');
  await page.getByLabel('Force').check();
  await confirm(page, 'Remove');
  await page.getByText('No sandboxes').waitFor();
});

test('files are browsed as text, and downloaded', async ({ berth, page }) => {
  await berth.run('sandbox', 'create', 'box');
  await inside(berth, `
    mkdir 'a #?%'; cd 'a #?%'; printf %s "$1" > "$1.html"; printf 'a\\0b' > binary; seq 100000 > long
    ln -s long alias; ln -s /nowhere broken; mkfifo pipe`, markup);
  await open(page, '#/sandboxes/box/files');
  await follow(page, 'a #?%');
  async function visit(name: string, text: string) {
    await follow(page, name);
    await page.getByText(text).waitFor();
    await page.goBack();
  }
  await visit('binary', 'This file is binary');
  await visit('alias', 'A link to long.');
  await visit('broken', 'which the sandbox cannot reach');
  await visit('pipe', 'A FIFO, socket or device');
  async function download() {
    const [saved] = await Promise.all([page.waitForEvent('download'), press(page, 'Download')]);
    return readFile(await saved.path(), 'utf8');
  }

  await follow(page, 'file long');
  await page.getByText('only the first 256 KiB').waitFor();
  expect(await page.locator('pre').textContent()).toHaveLength(256 << 10);
  expect(await download()).toBe(await inside(berth, 'seq 100000'));
  await page.goBack();

  await follow(page, `${markup}.html`);
  expect(await page.locator('pre').textContent()).toBe(markup);
  expect(await download()).toBe(markup);
  expect(await page.locator('#forged, img[src=x]').count()).toBe(0);
  expect(page.context().pages()).toHaveLength(1);
});

test('a refusal appears at once, one click allows it, and its rule can be removed', async ({ berth, page }) => {
  const server = createServer((_, response) => response.end('reached')).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const address = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const get = (host: string) => inside(berth, 'curl -s --noproxy "" "http://$1/"', host);
  await berth.run('sandbox', 'create', 'box');
  await open(page, '#/sandboxes/box/network');
  await page.getByText('None so far').waitFor();

  expect(await get(address)).toContain('no rule allows');
  const rows = page.getByRole('region', { name: 'Refused connections' }).getByRole('listitem');
  await rows.getByText(address).waitFor();
  await get('later.invalid');
  await expect.poll(() => rows.locator('code').allTextContents()).toEqual([address, 'later.invalid:80']);
  await rows.first().getByRole('button', { name: 'Allow' }).click();
  await rows.first().getByText('allowed', { exact: true }).waitFor();
  expect(await get(address)).toBe('reached');

  const rules = page.getByRole('region', { name: 'Rules' });
  await rules.getByRole('button', { name: 'Remove' }).click();
  await rules.getByText('it reaches no host').waitFor();
  expect(await get(address)).toContain('no rule allows');

  // A host with markup never becomes a refusal or a rule. The error that quotes it is text.
  const hostile = '<img>.invalid';
  expect(await inside(berth, 'curl -s -o /dev/null -w "%{http_code}" --request-target "http://$1/" http://later.invalid/', hostile)).toBe('400');
  await page.getByLabel('New rule').fill(hostile);
  await press(page, 'Add rule');
  await rules.getByRole('alert').getByText(hostile).waitFor();
  expect(await page.locator('.sandbox-body img').count()).toBe(0);
  await page.getByLabel('New rule').fill('*.example.invalid');
  await press(page, 'Add rule');
  await expect.poll(async () => (await show(berth)).allow).toEqual(['*.example.invalid']);
});

test('a copy’s diff is applied, but not over a conflict or once it is out of date', async ({ berth, page }) => {
  const file = join(berth.work, 'greeting');
  await writeFile(file, 'hello\n');
  await berth.run('sandbox', 'create', 'box', '--cow', '--dir', '.');
  await inside(berth, 'echo "$1" >> greeting', markup);
  await open(page, '#/sandboxes/box/changes');
  await page.getByText(markup).waitFor();

  await inside(berth, 'echo unseen >> greeting');
  await press(page, 'Apply…');
  await confirm(page, 'Apply');
  await page.getByText('has changed its files since this diff').waitFor();
  await confirm(page, 'Cancel');
  await page.getByText('unseen').waitFor();
  expect(await readFile(file, 'utf8')).toBe('hello\n');

  await writeFile(file, 'mine\n');
  await press(page, 'Apply…');
  await confirm(page, 'Apply');
  await page.getByRole('alert').getByText('greeting').waitFor();
  await writeFile(file, 'hello\n');
  await confirm(page, 'Apply');
  await page.getByText('Nothing to apply').waitFor();
  expect(await readFile(file, 'utf8')).toBe(`hello\n${markup}\nunseen\n`);
});
