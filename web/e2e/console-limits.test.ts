// The rows of docs/limits.md for what the console draws, at each limit and just over it. make limits runs these.
import type { Client } from '@berth/sdk';
import { join } from 'node:path';
import type { Locator, Page } from 'playwright-core';
import { expect } from 'vitest';
import { limit } from './limit.ts';
import { connect, has, test, times } from './limit-rig.ts';
import { start, visit } from './screen.ts';

/** Presses "Show earlier" for as long as it is there. */
async function showAll(things: Locator) {
  const earlier = things.page().locator('button:text-is("Show earlier")'); // by role is slow among so many
  await things.first().waitFor({ state: 'attached' });
  while (await earlier.count()) {
    const n = await things.count();
    await earlier.click();
    await expect.poll(() => things.count()).toBeGreaterThan(n);
  }
}

test('live previews', async ({ berth, page }) => {
  const most = limit('sessions with a live preview');
  const client = await connect(berth);
  const [rows, previews] = [page.locator('.session-row'), page.locator('.preview').getByText('hello')];
  await page.setViewportSize({ width: 1440, height: 60 * most });
  await times(most, async () => client.session.wait({ session: (await client.session.run({ command: ['echo', 'hello', 'once'], cwd: berth.work })).id }));
  await has(previews, most);

  // A running session is in a section of its own, above the others.
  await berth.run('wait', (await start(berth, '--', 'sh', '-c', 'echo hello; exec cat')).id, '--for', 'hello');
  await page.reload();
  await has(rows, most + 1);
  await has(previews, most);
  expect(await rows.last().locator('.preview').textContent()).toBe('');
  await page.getByLabel('Search sessions').fill('once'); // which leaves only the others
  await rows.last().locator('.preview').getByText('hello').waitFor();
});

test('notifications', async ({ berth, page }) => {
  const most = limit('notifications at once');
  const client = await connect(berth);
  const ask = () => client.call('approval.add', { title: 't' });
  let link = Promise.resolve();
  await page.routeWebSocket('**/wire', (socket) => {
    const server = socket.connectToServer();
    socket.onMessage((message) => void link.then(() => server.send(message)));
  });
  await page.addInitScript(() => {
    class Shown {
      static permission = 'granted';
      constructor(title: string) {
        document.body.appendChild(document.createElement('output')).textContent = title;
      }
    }
    Object.assign(window, { Notification: Shown });
  });
  let waiting = 1;
  await ask();
  for (const [n, titles] of [[most, Array<string>(most).fill('An approval needs you')], [most + 1, [`${most + 1} need you`]]] as const) {
    await page.reload();
    await expect.poll(() => page.title()).toBe(`(${waiting}) berth`);
    await (link = times(n, ask)); // the page's calls wait meanwhile, so it learns of them all at once
    await expect.poll(() => page.locator('body > output').allTextContents()).toEqual(titles);
    waiting += n;
  }
});

test('a headless agent’s conversation', async ({ berth, page }) => {
  const most = limit("a headless agent's conversation");
  const client = await connect(berth);
  const { id: session } = await start(berth, '--agent', 'acp', '--', join(import.meta.dirname, 'testdata/silent-acp.sh'));
  const entries = page.locator('.term-talk article p');
  const shows = (first: number) => expect.poll(() => entries.allTextContents()).toEqual(Array.from({ length: most }, (_, i) => String(first + i)));
  for (let i = 1; i <= most; i++) await client.call('agent.prompt', { session, text: String(i) });
  await expect.poll(async () => (await client.call('agent.history', { session, limit: 1 })).entries[0]?.text, { timeout: 90_000 }).toBe(String(most));
  await visit(page, 'session', session);
  await showAll(entries);
  await shows(1);
  await client.call('agent.prompt', { session, text: String(most + 1) });
  await shows(2);
  await has(page.getByRole('button', { name: 'Show earlier' }), 0);
});

test('a session’s processes', async ({ berth, page }) => {
  const most = limit("a session's processes");
  const { id } = await start(berth, '--', 'sh', '-c', `for i in $(seq ${most - 1}); do sleep 600 & done; echo full; read _; sleep 600 & echo over; wait`);
  const [rows, more] = [page.locator('tbody tr[data-item]'), page.getByText('more; berth ps lists them all')];
  await berth.run('wait', id, '--for', 'full');
  await visit(page, 'session', id, 'processes');
  await has(rows, most);
  await has(more, 0);
  await berth.run('type', id, '--enter', 'go');
  await expect.poll(() => more.allTextContents()).toEqual([expect.stringMatching(/^and 1 more/)]);
  await has(rows, most);
});

test('unread messages', async ({ berth, page }) => {
  const most = limit('unread messages in the Inbox at first');
  const { id } = await start(berth, '--', 'sh', '-c', `for i in $(seq ${most}); do berth send owner "note $i."; done; read _; berth send owner newest; exec cat`);
  const rows = page.locator('.mail-row');
  const [oldest, newest] = [rows.getByText('note 1.'), rows.getByText('newest')];
  await visit(page, 'mail', 'inbox');
  await has(rows, most);
  await has(oldest, 1);
  await berth.run('type', id, '--enter', 'go');
  await has(newest, 1);
  await has(oldest, 0);
  await has(rows, most);
  await newest.click();
  await has(oldest, 1);
});

/** One of an issue's lists, whose items show the names that they were added with. */
interface List {
  name: string;
  add: (client: Client, issueId: string, name: string) => Promise<unknown>;
  tab: string;
  items: (page: Page) => Locator;
  keeps: 'oldest' | 'newest';
}

const entries = (page: Page) => page.locator('article.entry');

const lists: List[] = [
  {
    name: 'runs', tab: 'runs', keeps: 'newest', items: (page) => page.locator('.issue-run'),
    async add(client, issueId, reason) {
      const [wakeup] = await client.call('issue.wake', { issues: [issueId], reason });
      await client.call('run.cancel', { id: wakeup!.runId! });
    },
  },
  {
    name: 'sub-issues', tab: 'thread', keeps: 'newest', items: (page) => page.locator('[aria-label="Sub-issues"] li'),
    add: (client, parentId, title) => client.call('issue.add', { parentId, title }),
  },
  {
    name: 'questions', tab: 'thread', keeps: 'oldest', items: entries,
    async add(client, issueId, prompt) {
      const { id } = await client.call('interaction.add', { issueId, kind: 'request_confirmation', payload: { prompt } });
      await client.call('interaction.cancel', { id });
    },
  },
  {
    name: 'approvals', tab: 'thread', keeps: 'newest', items: entries,
    add: async (client, issueId, title) => client.call('approval.cancel', { id: (await client.call('approval.add', { issueIds: [issueId], title })).id }),
  },
  {
    name: 'menu of goals', tab: 'thread', keeps: 'oldest', items: (page) => page.locator('label:has(> span:text-is("Goal")) option:not([value=""])'),
    add: (client, _, title) => client.call('goal.add', { title }),
  },
];

for (const { name, add, tab, items, keeps } of lists) {
  test(`an issue’s ${name}`, { timeout: 300_000 }, async ({ berth, page }) => {
    const most = limit("an issue's runs, sub-issues, questions and approvals; entries in a menu");
    const client = await connect(berth);
    const agent = await client.call('agent.add', { name: 'idle', command: ['true'] });
    await client.call('agent.pause', { id: agent.id });
    const { id, identifier } = await client.call('issue.add', { title: 't', assigneeAgentId: agent.id });
    async function shows(first: number) {
      await page.reload();
      await showAll(items(page));
      const numbers = (await items(page).allTextContents()).map((text) => Number(/<(\d+)>/.exec(text)?.[1]));
      expect(numbers.sort((a, b) => a - b)).toEqual(Array.from({ length: most }, (_, i) => first + i));
    }
    for (let i = 1; i <= most; i++) await add(client, id, `<${i}>`);
    await visit(page, 'issues', identifier, tab);
    await shows(1);
    await add(client, id, `<${most + 1}>`);
    await shows(keeps === 'oldest' ? 1 : 2);
  });
}
