// The example in examples/browser-shell, built and served from an origin of its own.
import { join } from 'node:path';
import { build, preview } from 'vite';
import { expect, onTestFinished } from 'vitest';
import { test, watchErrors } from './harness.ts';
import { example, sysroot } from './kernel-rig.ts';

test('the browser shell runs what is typed, at the size of the window', async ({ berth, browser }) => {
  const config = { root: example, logLevel: 'error', build: { outDir: join(berth.work, 'site') }, preview: { port: 0 } } as const;
  await build(config);
  const server = await preview(config);
  onTestFinished(() => server.close());
  const site = new URL(server.resolvedUrls?.local[0] ?? '').origin;
  const { origin, token } = await berth.web('--allow-origin', site);
  const page = await browser.newPage({ viewport: { width: 1200, height: 700 } });
  const errors = watchErrors(page);
  await page.goto(site);
  await page.getByLabel('address').fill(origin);
  await page.getByLabel('Sysroot').setInputFiles({ name: 'sysroot.tar', mimeType: 'application/x-tar', buffer: sysroot });
  const start = async (token: string) => {
    await page.getByLabel('Token').fill(token);
    await page.getByRole('button', { name: 'Start' }).click();
  };
  await start('wrong');
  await page.getByRole('status').getByText('does not accept this token').waitFor();

  await start(token);
  const rows = page.locator('.xterm-rows > div');
  await rows.getByText('BusyBox').waitFor();
  await page.keyboard.type('echo "$((6 * 7)) on $(stty size | cut -d" " -f1) rows"\n');
  await expect.poll(() => rows.allInnerTexts()).toContain(`42 on ${await rows.count()} rows`);
  await page.keyboard.type('/bin/yes\n');
  await page.getByText('Last started: /bin/yes').waitFor();
  await page.keyboard.press('Control+C');
  await page.keyboard.type('exit 5\n');
  await page.getByText('The shell exited with 5.').waitFor();
  await expect.poll(() => berth.json('sandbox', 'ls')).toEqual([]);
  expect(errors).toEqual([]);
  await page.close();
});
