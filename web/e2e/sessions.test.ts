// The list of sessions, and the shell around every page.
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Session } from '@berth/sdk';
import type { Page } from 'playwright-core';
import { expect } from 'vitest';
import { acpAgent, repository, terminalAgent } from './agents.ts';
import { test } from './harness.ts';

const section = (page: Page, name: string) => page.getByRole('region', { name, exact: true });
const names = (page: Page, name: string) => section(page, name).getByRole('link').allTextContents();
const row = (page: Page, name: string) => page.getByRole('listitem').filter({ has: page.getByRole('link', { name, exact: true }) });
const submit = (page: Page, name: string) => page.getByRole('dialog').getByRole('button', { name }).click();
const hash = (page: Page) => new URL(page.url()).hash;

async function press(page: Page, session: string, button: string) {
  await row(page, session).hover();
  await row(page, session).getByRole('button', { name: button }).click();
}

test('sessions are grouped, the longest wait first, and can be searched', async ({ berth, page }) => {
  await page.getByText('No sessions yet').waitFor();
  const lost = await berth.json<Session>('run', '-d', '--name', 'gone', '--', 'cat');
  process.kill(lost.holderPid!, 'SIGKILL');
  await acpAgent(berth, 'later', 'Publish the docs');
  await terminalAgent(berth, 'sooner', { ASK: 'make deploy' });
  await row(page, 'sooner').getByText('asks permission for Bash').waitFor();
  await berth.run('prompt', 'later', 'go');
  await terminalAgent(berth, 'busy', { BUSY: '1', SAY: 'Reading main.go' });
  await terminalAgent(berth, 'resting', { SAY: 'All done' });
  await berth.run('run', '-d', '--name', 'broken', '--', 'sh', '-c', 'exit 3');

  await expect.poll(() => names(page, 'Needs you')).toEqual(['sooner', 'later', 'gone']);
  await expect.poll(() => names(page, 'Working')).toEqual(['busy']);
  await expect.poll(() => names(page, 'Idle')).toEqual(['resting']);
  await row(page, 'sooner').getByText('make deploy').waitFor();
  await row(page, 'broken').getByText('exit status 3').waitFor();
  await expect.poll(() => row(page, 'busy').locator('.preview').textContent()).toBe('Reading main.go');

  const links = () => page.getByRole('main').getByRole('link').allTextContents();
  await page.getByRole('searchbox').fill('BLOCKED publish');
  await expect.poll(links).toEqual(['later']);
  await page.getByRole('searchbox').fill('nothing-like-it');
  await page.getByRole('button', { name: 'Clear the search' }).click();
  await expect.poll(links).toHaveLength(6);

  await press(page, 'gone', 'Restart');
  await expect.poll(() => names(page, 'Running')).toEqual(['gone']);
});

test('an agent is prompted, and its question is answered in place', async ({ berth, page }) => {
  await acpAgent(berth, 'docs', 'Publish the docs');
  await press(page, 'docs', 'Prompt');
  await page.getByRole('textbox').fill('Ship the manual');
  await page.keyboard.press('Control+Enter');
  await row(page, 'docs').getByText('Publish the docs').waitFor();

  const stale = JSON.stringify({ session: 'docs', choice: 'yes', questionId: 'an earlier one' });
  await expect(berth.run('call', 'agent.answer', stale)).rejects.toThrow('another question');
  await press(page, 'docs', 'Deny');
  await expect.poll(() => names(page, 'Idle')).toEqual(['docs']);
  expect(await readFile(join(berth.work, 'heard'), 'utf8')).toMatch(/Ship the manual[^]*"optionId":"no"/);
});

test('a session is launched, restarted, stopped and removed', async ({ berth, page }) => {
  repository(berth, { README: 'hello\n' });
  const show = () => berth.json<Session>('show', 'job');
  await page.getByRole('button', { name: 'New session' }).click();
  await page.getByLabel(/^Command/).fill('make | less');
  await page.getByLabel(/^Name/).fill('job');
  await page.getByLabel(/^Folder/).fill(berth.work);
  await page.getByLabel(/^Worktree/).check();
  await submit(page, 'Start');
  await page.getByRole('alert').getByText('No shell runs the command').waitFor();
  await page.getByLabel(/^Command/).fill(`sh -c 'echo "[$0]" | tee draft; exec cat' "$HOME  *"`);
  await submit(page, 'Start');
  await row(page, 'job').getByText('[$HOME *]').waitFor();
  await row(page, 'job').getByText('berth/job').waitFor();

  await press(page, 'job', 'Restart');
  await submit(page, 'Restart');
  await expect.poll(show).toMatchObject({ run: 2, status: 'running' });
  await press(page, 'job', 'Stop');
  await submit(page, 'Stop');
  await expect.poll(() => names(page, 'Ended')).toEqual(['job']);

  const draft = join((await show()).cwd, 'draft');
  await press(page, 'job', 'Remove');
  await submit(page, 'Remove');
  await page.getByRole('alert').getByText('would lose').waitFor();
  expect(existsSync(draft)).toBe(true);
  await page.getByLabel('Discard its unmerged work').check();
  await submit(page, 'Remove');
  await page.getByText('No sessions yet').waitFor();
  await expect.poll(() => existsSync(draft)).toBe(false);
});

test('the keyboard reaches everything, and takes nothing from a field or a terminal', async ({ berth, page }) => {
  const first = await berth.json<Session>('run', '-d', '--name', 'first', '--', 'cat');
  await berth.run('run', '-d', '--name', 'second', '--', 'cat');
  await expect.poll(() => names(page, 'Running')).toEqual(['second', 'first']);

  await page.keyboard.type('/njk?gm');
  expect(await page.getByRole('searchbox').inputValue()).toBe('njk?gm');
  await page.keyboard.press('Escape');
  for (const [key, name] of [['?', 'Keyboard'], ['n', 'New session']] as const) {
    await page.keyboard.press(key);
    await page.getByRole('dialog', { name }).waitFor();
    await page.keyboard.press('Escape');
    await page.locator('dialog').waitFor({ state: 'detached' });
  }
  await page.keyboard.type('g,');
  await page.getByRole('button', { name: 'dark' }).click();
  await page.reload();
  await page.getByRole('button', { name: 'dark', pressed: true }).waitFor();
  expect(await page.evaluate(() => getComputedStyle(document.documentElement).colorScheme)).toBe('dark');

  await page.keyboard.type('gs');
  await row(page, 'first').waitFor();
  for (const key of ['j', 'j', 'k', 'ArrowDown', 'Enter']) await page.keyboard.press(key);
  await expect.poll(() => hash(page)).toBe(`#/session/${first.id}`);
  await berth.run('type', 'first', 'attached', '--enter');
  await page.locator('.xterm').getByText('attached').first().click({ force: true });
  await page.keyboard.type('njk?/gm\n');
  await berth.run('wait', 'first', '--for', String.raw`njk\?/gm`, '--timeout', '30s');
  expect(hash(page)).toBe(`#/session/${first.id}`);
});

test('a session that becomes blocked is counted in the title and notified, on any page', async ({ berth, page }) => {
  await terminalAgent(berth, 'known', { ASK: 'true' });
  const fresh = await terminalAgent(berth, 'fresh', {});
  await expect.poll(() => page.title()).toBe('(1) berth');
  // Nothing can click the system's notifications, so the page gets a class that puts them in the document.
  await page.addInitScript(() => {
    class Shown {
      static permission = 'default';
      static requestPermission = () => Promise.resolve((Shown.permission = navigator.userActivation.isActive ? 'granted' : 'denied'));
      onclick = () => {};
      element = document.body.appendChild(document.createElement('output'));
      constructor(title: string, { body }: { body: string }) {
        Object.assign(this.element, { textContent: `${title}: ${body}`, onclick: () => this.onclick() });
      }
      close = () => this.element.remove();
    }
    Object.assign(window, { Notification: Shown });
  });
  await page.reload();
  await page.getByRole('button', { name: 'Notify me' }).click();
  await page.getByRole('link', { name: 'Settings' }).click();

  await berth.run('type', 'fresh', 'make deploy', '--enter');
  await expect.poll(() => page.title()).toBe('(2) berth');
  await expect.poll(() => page.locator('body > output').allTextContents()).toEqual([expect.stringMatching(/^fresh needs you: \w/)]);
  await page.locator('body > output').click();
  await expect.poll(() => hash(page)).toBe(`#/session/${fresh.id}`);

  await berth.run('stop', 'known', 'fresh');
  await expect.poll(() => page.title()).toBe('berth');
});

test('markup in a name, a command, a title, output or a question stays text', async ({ berth, page }) => {
  const markup = '<img src=x id=planted><b>bold</b>';
  const script = String.raw`printf "\033]2;$0\007$0\n"; exec cat`;
  const { id } = await berth.json<Session>('run', '-d', '--name', 'plain', '--', 'sh', '-c', script, markup);
  await acpAgent(berth, 'asks', markup, '--prompt', 'go');
  for (const part of ['.preview', '.facts', '.title']) await row(page, 'plain').locator(part).getByText(markup).waitFor();
  await row(page, 'asks').getByText(markup).waitFor();

  await page.keyboard.press('n');
  await page.getByLabel(/^Name/).fill(markup);
  await submit(page, 'Start');
  await page.getByRole('alert').getByText(markup).waitFor();
  expect(await page.locator('#planted').count()).toBe(0);
  await submit(page, 'Cancel');

  await page.evaluate((to) => (location.hash = to), `#/session/${id}`);
  await page.locator('.xterm').getByText(markup).waitFor();
  expect(await page.locator('#planted').count()).toBe(0);
});

test('an idle page sends nothing', async ({ berth, page }) => {
  await berth.run('run', '-d', '--name', 'quiet', '--', 'sh', '-c', 'printf %s%s rea dy; exec cat');
  const traffic: string[] = [];
  page.on('request', (request) => traffic.push(`sent ${request.url()}`));
  page.on('websocket', (socket) => {
    traffic.push('sent a handshake');
    socket.on('framesent', ({ payload }) => traffic.push(`sent ${String(payload)}`));
    socket.on('framereceived', ({ payload }) => traffic.push(`got ${String(payload)}`));
  });
  await page.clock.install();
  await page.reload();
  await row(page, 'quiet').getByText('ready').waitFor();

  // Once opening is over, ten minutes pass on the page's clock. Only the news that ends them may make the page speak.
  await expect.poll(async () => {
    traffic.length = 0;
    await page.clock.runFor(1000);
    return traffic;
  }).toEqual([]);
  await page.clock.runFor(600_000);
  await berth.run('run', '-d', '--name', 'news', '--', 'cat');
  await row(page, 'news').waitFor();
  const news = traffic.findIndex((line) => line.startsWith('got') && line.includes('session.started'));
  expect(news).toBeGreaterThanOrEqual(0);
  expect(traffic.slice(0, news).filter((line) => line.startsWith('sent'))).toEqual([]);
});

test('the list works beside a flood, and comes back after the daemon', async ({ berth, page }) => {
  await berth.run('run', '-d', '--name', 'flood', '--', 'yes', 'again');
  await row(page, 'flood').locator('.preview').getByText('again').first().waitFor();
  await press(page, 'flood', 'Stop');
  await submit(page, 'Stop');
  await expect.poll(() => names(page, 'Ended')).toEqual(['flood']);

  await berth.killDaemon();
  await page.getByText('Reconnecting').waitFor();
  await berth.run('run', '-d', '--name', 'after', '--', 'sh', '-c', 'printf %s%s ba ck; exec cat');
  await row(page, 'after').getByText('back').waitFor();
  expect(await page.getByText('Reconnecting').count()).toBe(0);

  await page.keyboard.type('g,');
  await page.getByRole('button', { name: 'Sign out' }).click();
  await page.getByText('You are signed out').waitFor();
});
