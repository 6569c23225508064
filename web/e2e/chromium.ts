// Finds the browser for the tests and the benchmark.
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

const path = process.env.PATH ?? '/usr/bin:/bin';

export function findChromium(): string {
  // The headless shell opens a page in much less time than a whole browser.
  const names = ['chromium-headless-shell', 'chromium', 'chromium-browser', 'google-chrome'];
  const found = process.env.BERTH_TEST_CHROMIUM ?? names.flatMap((name) => path.split(delimiter).map((dir) => join(dir, name))).find(existsSync);
  if (found === undefined) throw new Error('there is no chromium on PATH; install it, or name it in BERTH_TEST_CHROMIUM');
  return found;
}
