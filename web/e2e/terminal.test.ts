// The console's terminal and its grid, in Chromium.
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Page } from 'playwright-core';
import { expect } from 'vitest';
import { terminalAgent } from './agents.ts';
import { type Berth, test } from './harness.ts';
import { screen, shows, sizeOf, start, visit } from './screen.ts';

async function open(berth: Berth, page: Page, script: string) {
  const session = await start(berth, '--name', 'it', '-e', 'PS1=ready> ', '--', 'sh', '-c', script);
  await visit(page, 'session', session.id);
  await shows(page, 'ready>');
  return session;
}

const file = (berth: Berth, name: string) => readFile(join(berth.work, name), 'utf8').catch(() => '');

/** A program that turns some modes on, and keeps all its input in the file "got". */
const recorder = (modes = '') => `stty raw -echo; printf '${modes}ready>'; exec cat >got`;

async function pointAt(page: Page, row: number) {
  const box = await page.locator('.xterm-rows > div').nth(row).boundingBox();
  if (!box) throw new Error(`there is no row ${row}`);
  return [box.x + 20, box.y + box.height / 2] as const;
}

test('vim edits and saves a file, and is repainted after a reload', async ({ berth, page }) => {
  await writeFile(join(berth.work, 'notes'), 'ready> one\ntwo\n');
  await open(berth, page, 'exec vim -u NONE -N -n -i NONE notes');
  await page.keyboard.press('ArrowDown');
  await page.keyboard.type('A and ');
  await page.keyboard.insertText('日本語');
  await page.keyboard.press('Escape');
  await shows(page, /two and 日本語\n~/);
  await page.reload();
  await shows(page, /two and 日本語\n~/);
  await page.keyboard.type(':wq\n');
  await page.getByText('This session has exited').waitFor();
  expect(await file(berth, 'notes')).toBe('ready> one\ntwo and 日本語\n');
});

test('copy, paste and the mouse reach the program, and Ctrl-\\ leaves it', async ({ berth, page }) => {
  await page.context().grantPermissions(['clipboard-read', 'clipboard-write']);
  await open(berth, page, recorder('\\033[?2004hcopyable\\r\\n'));
  await page.mouse.dblclick(...await pointAt(page, 0));
  await page.keyboard.press('Control+Shift+C');
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe('copyable');

  const big = 'é0123456789'.repeat(200_000);
  await page.evaluate((text) => navigator.clipboard.writeText(text), `${big}\x1b[201~\nend`);
  await page.keyboard.press('Control+Shift+V');
  await page.keyboard.type('!');
  await expect.poll(async () => (await file(berth, 'got')).replace(big, 'BIG').slice(0, 100)).toBe('\x1b[200~BIG[201~\rend\x1b[201~!');

  await page.keyboard.press('Control+\\');
  await page.keyboard.type('x\ny'); // x is the page's, and Enter goes back in
  await expect.poll(async () => (await file(berth, 'got')).slice(-2)).toBe('!y');

  await berth.run('stop', 'it');
  await open(berth, page, recorder('\\033[?1000h\\033[?1006h\\r\\n'));
  await shows(page, /^\nready>/);
  await page.mouse.click(...await pointAt(page, 2));
  await expect.poll(() => file(berth, 'got')).toBe('\x1b[<0;3;3M\x1b[<0;3;3m');
});

test('only web links open, and they get no opener', async ({ berth, page }) => {
  const address = new URL('/healthz', page.url()).href;
  const link = (to: string) => `\\033]8;;${to}\\033\\\\a link\\033]8;;\\033\\\\\\n`;
  await open(berth, page, `printf '${link('javascript:alert(1)')}${link(`${address}?osc`)}${address}\\nready>'; exec cat`);
  await page.mouse.click(...await pointAt(page, 0));
  for (const [row, url] of [[1, `${address}?osc`], [2, address]] as const) {
    await page.mouse.move(...await pointAt(page, row));
    await page.locator('.xterm-cursor-pointer').waitFor();
    const [tab] = await Promise.all([page.context().waitForEvent('page'), page.mouse.click(...await pointAt(page, row))]);
    await tab.waitForURL(url);
    expect(await tab.evaluate(() => window.opener as unknown)).toBeNull();
    await tab.close();
  }
  expect(page.context().pages()).toHaveLength(1);
});

test('the session takes the window’s size and colours, and yields to another viewer', async ({ berth, page }) => {
  await open(berth, page, 'exec sh');
  const wide = await sizeOf(berth, 'it');
  await page.setViewportSize({ width: 1000, height: 600 });
  await expect.poll(() => sizeOf(berth, 'it')).not.toBe(wide);
  const narrow = await sizeOf(berth, 'it');
  expect(narrow).toMatch(new RegExp(`x${(await screen(page)).split('\n').length}$`));

  await page.keyboard.type("printf '\\033]11;?\\007'; cat >/dev/null\n");
  await shows(page, '11;rgb:ffff/ffff/ffff');

  await berth.run('resize', 'it', '50x10');
  await expect.poll(async () => (await screen(page)).split('\n')).toHaveLength(10);
  await page.keyboard.type('every key');
  await expect.poll(() => sizeOf(berth, 'it')).toBe(narrow);
  await shows(page, 'every key');
});

test('a phone has Esc, Tab, Ctrl and arrows, which leave the keyboard up', async ({ berth, browser }) => {
  const context = await browser.newContext({ viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true });
  const page = await context.newPage();
  await page.goto((await berth.web()).url);
  await open(berth, page, `seq 200; stty raw -echo; printf 'ready>'; head -c 7 >first; printf '\\033[?1hagain>'; exec cat >got`);
  const tap = (name: string) => page.getByRole('toolbar').getByRole('button', { name, exact: true }).tap();
  await page.locator('.xterm').tap();
  for (const name of ['Esc', 'Tab', 'Up', 'Ctrl']) await tap(name);
  await page.keyboard.type('cc');
  await shows(page, 'again>');
  expect(await file(berth, 'first')).toBe('\x1b\t\x1b[A\x03c');
  for (const name of ['Left', 'Ctrl', 'Right']) await tap(name);
  await expect.poll(() => file(berth, 'got')).toBe('\x1bOD\x1b[1;5C');
  expect(await page.evaluate(() => document.activeElement?.tagName)).toBe('TEXTAREA');

  const top = parseInt(await screen(page));
  const finger = await context.newCDPSession(page);
  for (const [type, y] of [['touchStart', 200], ['touchMove', 300], ['touchMove', 400]] as const) {
    await finger.send('Input.dispatchTouchEvent', { type, touchPoints: [{ x: 100, y }] });
  }
  await expect.poll(async () => parseInt(await screen(page))).toBeLessThan(top - 10);
  await context.close();
});

test('it resumes after the daemon is killed, replays no key, and follows a restart', async ({ berth, page }) => {
  await open(berth, page, `echo "run $$"; ${recorder()}`);
  const first = await screen(page);
  await page.keyboard.type('a');
  await expect.poll(() => file(berth, 'got')).toBe('a');
  await berth.killDaemon();
  await page.getByText('Disconnected.').waitFor();
  await page.keyboard.type('lost');
  await berth.run('daemon', 'start');
  await page.getByText('Disconnected.').waitFor({ state: 'detached' });
  await page.keyboard.type('b');
  await expect.poll(() => file(berth, 'got')).toBe('ab');
  await expect.poll(() => screen(page)).toBe(first);

  await berth.run('daemon', 'restart');
  await expect.poll(async () => {
    await page.keyboard.type('y');
    return file(berth, 'got');
  }).toMatch(/^aby+$/);

  await berth.run('stop', 'it');
  await page.reload();
  await shows(page, first.trim());
  await berth.run('restart', 'it');
  const { pid } = await berth.json<{ pid: number }>('show', 'it');
  await shows(page, `run ${pid}\nready>`);
  await page.keyboard.type('c');
  await expect.poll(() => file(berth, 'got')).toBe('c');
});

test('a lost session shows its last screen', async ({ berth, page }) => {
  const { holderPid } = await open(berth, page, `printf 'last words\\nready>'; exec cat`);
  if (!holderPid) throw new Error('the session has no holder');
  process.kill(holderPid, 'SIGKILL');
  await page.locator('.session-reason').waitFor();
  await page.reload();
  await shows(page, 'last words\nready>');
  expect(await page.locator('.term-notice').count()).toBe(0);
});

test('Ctrl-C ends a flood', async ({ berth, page }) => {
  await open(berth, page, 'exec sh');
  await page.keyboard.type('yes flood\n');
  await expect.poll(async () => (await berth.json<{ outputBytes: number }>('show', 'it')).outputBytes).toBeGreaterThan(10e6);
  await shows(page, 'flood\nflood');
  await page.keyboard.press('Control+C');
  await page.keyboard.type('echo $((6 * 7))\n');
  await shows(page, /42\nready>/);
});

test('on a slow link, Ctrl-C does not wait for the flood that is on its way', async ({ berth, page }) => {
  let passed = 0;
  await page.routeWebSocket('**/wire', (socket) => {
    let link = Promise.resolve();
    socket.connectToServer().onMessage((message) => {
      link = link.then(async () => {
        for (let at = 0; at < message.length; at += 8192) {
          const piece = Buffer.from(message.slice(at, at + 8192));
          socket.send(piece);
          passed += piece.length;
          await sleep(10);
        }
      });
    });
  });
  await page.reload();
  await open(berth, page, 'exec sh');
  await page.keyboard.type(`yes ${'flood'.repeat(20)}\n`);
  await expect.poll(async () => (await berth.json<{ outputBytes: number }>('show', 'it')).outputBytes).toBeGreaterThan(10e6);
  await shows(page, 'flood\nflood');
  await page.keyboard.press('Control+C');
  passed = 0;
  await shows(page, /ready>\s*$/);
  expect(passed).toBeLessThan(900_000); // the whole scrollback alone is a million
});

test('the grid puts the longest wait first', async ({ berth, page }) => {
  for (const [name, count] of [['early', 1], ['late', 2]] as const) {
    await terminalAgent(berth, name, { ASK: 'true' });
    await expect.poll(() => page.title()).toBe(`(${count}) berth`);
  }
  await visit(page, 'grid');
  await expect.poll(() => page.locator('.tile h2').allTextContents()).toEqual(['early', 'late']);
});

test('the grid puts the blocked first, resizes only what is entered, and remembers a choice', async ({ berth, page }) => {
  const standin = join(import.meta.dirname, 'testdata/standin.sh');
  await start(berth, '--name', 'asks', '--agent', 'claude', '-e', 'ASK=echo granted', '--', standin);
  await start(berth, '--name', 'wide', '--size', '150x50', '--', 'sh', '-c', 'echo hello; exec cat');
  await visit(page, 'grid');
  const tile = (name: string) => page.getByRole('region', { name });
  const names = () => page.locator('.tile h2').allTextContents();
  await page.locator('.tile[data-needs]').waitFor();
  await shows(tile('wide'), 'hello');
  expect(await names()).toEqual(['asks', 'wide']);
  expect(await sizeOf(berth, 'wide')).toBe('150x50');

  await tile('asks').locator('.xterm').click();
  await page.keyboard.type('1');
  await shows(tile('asks'), /^granted/);
  await tile('wide').locator('.xterm').click();
  await page.keyboard.type('typed\n');
  await shows(tile('wide'), 'typed\ntyped');
  expect(await sizeOf(berth, 'wide')).not.toBe('150x50');

  await page.getByRole('button', { name: 'Choose' }).click();
  await page.getByRole('checkbox', { name: 'asks' }).uncheck();
  await page.getByRole('button', { name: 'Show' }).click();
  await expect.poll(names).toEqual(['wide']);
  await page.reload();
  await expect.poll(names).toEqual(['wide']);
});
