// Drives Chromium for the console suite of `make bench`, and prints its figures as JSON. Times are in milliseconds.
//
//   jiti bench/console.ts SIGN-IN-LINK DAEMON-PID SHELL-SESSION FLOOD-COMMAND
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { chromium, type Page } from 'playwright-core';
import { findChromium } from '../e2e/chromium.ts';

const [link = '', daemon = '', shell = '', flood = ''] = process.argv.slice(2);
const { origin } = new URL(link);
const rounds = 5, settleMs = 3000, idleMs = 20_000, floodMs = 4000;

const median = (samples: number[]) => samples.toSorted((a, b) => a - b)[samples.length >> 1];
const daemonMiB = () => Number(/RssAnon:\s*(\d+)/.exec(readFileSync(`/proc/${daemon}/status`, 'utf8'))?.[1]) / 1024;

const browser = await chromium.launch({ executablePath: findChromium() });
try {
  const first = await browser.newPage();
  await first.goto(link);
  await first.locator('.session-row').first().waitFor();
  const storageState = await first.context().storageState();
  await first.close();

  /** Uses a page that is signed in and has nothing cached. */
  const withPage = async <T>(use: (page: Page) => Promise<T>) => {
    const page = await browser.newPage({ storageState, viewport: { width: 1440, height: 900 } });
    return use(page).finally(() => page.close());
  };
  const opens = [];
  for (let i = 0; i < rounds; i++) opens.push(await withPage(openList));
  console.log(JSON.stringify({ usable: median(opens), ...await withPage(idle), ...await withPage(flooded) }));
} finally {
  await browser.close();
}

/** The time from the start of navigation until the rows are painted with their previews, and the page is free again. */
async function openList(page: Page): Promise<number> {
  await page.goto(origin, { waitUntil: 'commit' });
  await page.waitForFunction(() => document.querySelector('.session-row .preview span'));
  return page.evaluate(() => new Promise<number>((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now())))));
}

async function idle(page: Page) {
  let requests = 0, frames = 0;
  page.on('request', () => requests++);
  page.on('websocket', (socket) => socket.on('framesent', () => frames++).on('framereceived', () => frames++));
  await openList(page);
  await sleep(settleMs);
  if (requests === 0 || frames === 0) throw new Error('the opening of the page was not counted');
  requests = frames = 0;
  await sleep(idleMs);
  return { requests, frames };
}

async function flooded(page: Page) {
  const prompted = () => page.waitForFunction(() => /ready>\s*$/.test(document.querySelector('.xterm-rows')?.textContent ?? ''));
  await page.goto(`${origin}/#/session/${shell}`);
  await prompted();
  const stalls = [], interrupts = [], memory = [];
  for (let i = 0; i <= rounds; i++) {
    await page.keyboard.type(`${flood}\n`);
    stalls.push(await page.evaluate(async (ms) => {
      let longest = 0;
      for (let last = performance.now(), end = last + ms; last < end; last = performance.now()) {
        await new Promise(requestAnimationFrame);
        longest = Math.max(longest, performance.now() - last);
      }
      return longest;
    }, floodMs));
    memory.push(daemonMiB());
    if ((await page.locator('.xterm-rows').textContent())?.includes('ready>')) throw new Error('the flood is not on the screen');
    const pressed = performance.now();
    await page.keyboard.press('Control+C');
    await prompted();
    interrupts.push(performance.now() - pressed);
  }
  return { stall: Math.max(...stalls), interrupt: Math.max(...interrupts), memoryFirst: memory[0], memoryPeak: Math.max(...memory) };
}
