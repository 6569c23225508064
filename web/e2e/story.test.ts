// Twenty agents run and two need the user, who answers one, reads its diff and follows its conversation.
import { expect } from 'vitest';
import { acpAgent, repository, terminalAgent } from './agents.ts';
import { test } from './harness.ts';

test.for([
  { device: 'a desktop', width: 1440, height: 900 },
  { device: 'a phone', width: 390, height: 844 },
])('the whole story, on $device', async ({ width, height }, { berth, page }) => {
  await page.setViewportSize({ width, height });
  const fits = async () => expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
  repository(berth, { 'limits.txt': 'requests = 10\n' });
  await terminalAgent(berth, 'review', { FIRST: 'reply "Fifty is safe."' });
  await terminalAgent(berth, 'api', {
    FIRST: 'berth ask review "May I raise the limit?"',
    ASK: 'sed -i s/10/50/ limits.txt && echo Raised the $(basename limits.txt .txt)',
  }, '--worktree');
  await Promise.all(Array.from({ length: 17 }, (_, i) => terminalAgent(berth, `worker-${i}`, { BUSY: '1', SAY: `Step ${i}` })));
  await page.getByText('asks permission for Bash').waitFor();
  await acpAgent(berth, 'docs', 'Publish the docs', '--prompt', 'go');
  await expect.poll(() => page.title()).toBe('(2) berth');

  // A page that has just been opened shows both, and why, with no scrolling.
  await page.reload();
  const needs = page.getByRole('region', { name: 'Needs you' });
  await needs.getByText('Do you want to proceed?').waitFor();
  expect(await needs.getByRole('link').allTextContents()).toEqual(['api', 'docs']);
  expect(await page.getByRole('main').getByRole('listitem').count()).toBe(20);
  for (const why of ['asks permission for Bash', 'Publish the docs']) {
    expect((await needs.getByText(why).boundingBox())!.y).toBeLessThan(height - 100);
  }
  await fits();

  await needs.getByRole('link', { name: 'api' }).click();
  await page.locator('.xterm').getByText('Do you want to proceed?').click({ force: true });
  await page.keyboard.press('1');
  await page.locator('.xterm').getByText('Raised the limits').waitFor();
  await expect.poll(() => page.title()).toBe('(1) berth');
  await fits();

  const tab = (name: RegExp) => page.locator('.tabs').getByRole('link', { name }).click();
  await tab(/Diff/);
  await page.getByText('requests = 10').waitFor();
  await page.getByText('requests = 50').waitFor();
  await fits();

  await tab(/Mail/);
  await page.getByRole('main').getByRole('link', { name: /review/ }).first().click();
  await page.getByText('May I raise the limit?').last().waitFor();
  await page.getByText('Fifty is safe.').last().waitFor();
  await fits();

  await tab(/Events/);
  await page.locator('summary', { hasText: 'mail.sent' }).getByText('review → api').waitFor();
  await fits();
});
