// What the browser's probes of docs/limits.md share.
import { Client } from '@berth/sdk';
import type { Locator, Page } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import { type Berth, test as always } from './harness.ts';

export const test = always.runIf(process.env.BERTH_TEST_LIMITS);

export async function connect(berth: Berth): Promise<Client> {
  const { origin, token } = await berth.web();
  const client = new Client({ url: origin, token });
  onTestFinished(() => client.close());
  return client;
}

export async function times(n: number, each: (i: number) => Promise<unknown>): Promise<void> {
  for (let i = 0; i < n; i += 10) await Promise.all(Array.from({ length: Math.min(10, n - i) }, (_, j) => each(i + j)));
}

export const has = (things: Locator, n: number): Promise<void> => expect.poll(() => things.count()).toBe(n);

/** Stops a clock that the test has installed. It can only stop at a time that is still to come. */
export const stopClock = async (page: Page): Promise<void> => page.clock.pauseAt((await page.evaluate(() => Date.now())) + 5000);
