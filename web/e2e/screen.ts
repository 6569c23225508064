// What the tests of the console's terminal share.
import type { Session } from '@berth/sdk';
import type { Locator, Page } from 'playwright-core';
import { expect } from 'vitest';
import type { Berth } from './harness.ts';

/** Starts a detached session, with the flags and command of `berth run`. */
export const start = (berth: Berth, ...args: string[]): Promise<Session> => berth.json<Session>('run', '-d', ...args);

export async function visit(page: Page, ...route: string[]): Promise<void> {
  await page.goto(new URL(`#/${route.join('/')}`, page.url()).href);
}

/** The rows that a terminal shows, a line each. */
export async function screen(within: Page | Locator): Promise<string> {
  const rows = await within.locator('.xterm-rows > div').allTextContents();
  return rows.map((row) => row.replaceAll('\u00a0', ' ').trimEnd()).join('\n');
}

export const shows = (within: Page | Locator, text: string | RegExp): Promise<void> => expect.poll(() => screen(within)).toMatch(text);

export async function sizeOf(berth: Berth, session: string): Promise<string> {
  const { cols, rows } = await berth.json<Session>('show', session);
  return `${cols}x${rows}`;
}
