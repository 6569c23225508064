// Who gets in, as a real browser enforces it: links, tokens, cookies, and pages of other origins.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Page } from 'playwright-core';
import { expect } from 'vitest';
import { test as base } from './harness.ts';

const test = base.extend<{ stranger: Page; elsewhere: string }>({
  /** A page in a browser that has not signed in. */
  stranger: async ({ browser }, provide) => {
    const page = await browser.newPage();
    await provide(page);
    await page.close();
  },
  /** The origin of an empty page on another port of berth's host. */
  // eslint-disable-next-line no-empty-pattern -- vitest reads a fixture's needs from the pattern
  elsewhere: async ({}, provide) => {
    const server = createServer((_, response) => response.setHeader('Content-Type', 'text/html').end('<title>elsewhere</title>'));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    await provide(`http://127.0.0.1:${String((server.address() as AddressInfo).port)}`);
    server.closeAllConnections();
    server.close();
  },
});

/** Whether the page can open berth's WebSocket, and the status of its POST; 0 if the browser hides that. */
function reach(page: Page, origin: string, token?: string): Promise<{ socket: boolean; post: number }> {
  return page.evaluate(
    async ({ origin, token }) => {
      const ws = new WebSocket(`${origin.replace('http', 'ws')}/wire`, token === undefined ? [] : ['berth', `berth.token.${token}`]);
      await new Promise((settle) => (ws.onopen = ws.onclose = settle));
      const socket = ws.readyState === WebSocket.OPEN;
      ws.close();
      const headers: Record<string, string> = token === undefined ? {} : { Authorization: `Bearer ${token}` };
      const body = '{"command":["cat"]}';
      const response = await fetch(`${origin}/api/session.run`, { method: 'POST', credentials: 'include', headers, body }).catch(() => null);
      return { socket, post: response?.status ?? 0 };
    },
    { origin, token },
  );
}

test('a link signs one browser in, and tells the next what to do', async ({ berth, page, stranger }) => {
  const { url, origin } = await berth.web();
  await page.goto(url);
  expect(new URL(page.url()).pathname).toBe('/');
  expect(await page.evaluate(() => document.cookie)).toBe('');
  expect(await reach(page, origin)).toEqual({ socket: true, post: 200 });

  expect((await stranger.goto(url))?.status()).toBe(401);
  expect(await stranger.locator('body').innerText()).toMatch(/no longer works[^]*berth web/);
  await stranger.getByRole('link', { name: 'open the console' }).click();
  await stranger.locator('#root').getByText('berth web').first().waitFor();
  expect(await reach(stranger, origin)).toEqual({ socket: false, post: 401 });
});

test('a wrong token is refused, even beside a good cookie', async ({ berth, page, stranger }) => {
  const { origin, token } = await berth.web();
  await stranger.goto(origin);
  expect(await reach(stranger, origin, 'wrong')).toEqual({ socket: false, post: 401 });
  expect(await reach(page, origin, 'wrong')).toEqual({ socket: false, post: 401 });
  expect(await berth.json('ls')).toEqual([]);
  expect(await reach(stranger, origin, token)).toEqual({ socket: true, post: 200 });
});

test('a page of another origin gets nowhere until it is allowed', async ({ berth, page, elsewhere }) => {
  const { origin, token } = await berth.web();
  await page.goto(elsewhere);
  expect(await reach(page, origin)).toEqual({ socket: false, post: 0 });
  expect(await reach(page, origin, token)).toEqual({ socket: false, post: 0 });
  expect(await berth.json('ls')).toEqual([]);

  await berth.web('--allow-origin', elsewhere);
  expect(await reach(page, origin)).toEqual({ socket: true, post: 200 });
  expect(await reach(page, origin, token)).toEqual({ socket: true, post: 200 });
});

test('revoking a sign-in puts its open console out', async ({ berth, page }) => {
  await berth.run('run', '-d', '--name', 'private-work', '--', 'cat');
  await page.getByText('private-work').first().waitFor();
  await berth.run('web', 'revoke', '--all');
  await page.getByText('berth web').first().waitFor();
  expect(await reach(page, new URL(page.url()).origin)).toEqual({ socket: false, post: 401 });
});

test('an EventSource misses nothing while the daemon is away', async ({ berth, page }) => {
  const feed = await page.evaluateHandle(async () => {
    const names: string[] = [];
    const source = new EventSource('/events?types=session.started');
    source.onmessage = (message: MessageEvent<string>) => names.push((JSON.parse(message.data) as { data: { name: string } }).data.name);
    await new Promise((opened) => (source.onopen = opened));
    return names;
  });
  await berth.run('run', '-d', '--name', 'one', '--', 'cat');
  await expect.poll(() => feed.jsonValue()).toEqual(['one']);
  await berth.killDaemon();
  await berth.run('run', '-d', '--name', 'two', '--', 'cat');
  await expect.poll(() => feed.jsonValue()).toEqual(['one', 'two']);
});
