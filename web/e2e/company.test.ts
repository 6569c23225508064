// The pages of a company's agents, routines, projects, skills and members.
import type { Agent } from '@berth/sdk';
import type { Locator, Page } from 'playwright-core';
import { expect } from 'vitest';
import { shoot, test } from './harness.ts';

const markup = '<b id=forged>';
const button = (within: Page | Locator, name: string) => within.getByRole('button', { name, exact: true });

test('agents, routines and members are added, changed and followed', async ({ berth, browser, page }) => {
  const dialog = page.getByRole('dialog');
  const status = (word: string) => page.locator('.page > header .badge').getByText(word, { exact: true }).waitFor();
  const section = (name: string) => page.getByRole('region', { name });
  async function tab(name: string) {
    await page.locator('.sidebar').getByRole('link', { name: 'Company' }).click();
    await page.locator('.tabs').getByText(name).click();
  }
  async function fill(values: Record<string, string>) {
    for (const [label, value] of Object.entries(values)) {
      const control = dialog.getByLabel(label, { exact: true });
      await ((await control.evaluate((one) => one.tagName)) === 'SELECT' ? control.selectOption({ label: value }) : control.fill(value));
    }
    await dialog.locator('[type=submit]').click();
  }
  async function act(name: string, values: Record<string, string> = {}) {
    await button(page, name).click();
    await fill(values);
  }

  await tab('Skills');
  await act('Add skill', { 'Slug': 'review', 'SKILL.md': markup });
  await page.locator('.company-facts').getByText(markup).waitFor();
  await tab('Goals');
  await act('Add goal', { Title: 'Ship it' });
  await status('planned');
  await tab('Projects');
  await act('Add project', { Name: 'site', Folder: berth.work, Goal: 'Ship it' });
  await page.locator('.company-facts').getByRole('link', { name: 'Ship it' }).waitFor();

  await tab('Agents');
  await act('Add agent', { Name: 'coder', Command: `echo 'hello ${markup}'`, Title: 'Chief', Sandbox: '{' });
  await dialog.getByRole('alert').getByText('Sandbox:').waitFor();
  await dialog.getByLabel('review').check();
  await shoot(page, 'company-form');
  await fill({ Sandbox: '' });
  await act('Invoke', { Prompt: 'Say hello' });
  await section('Runs').getByText(`hello ${markup}`).waitFor();
  await button(page, 'Edit').click();
  await berth.run('call', 'agent.edit', JSON.stringify({ id: 'coder', patch: { instructions: 'From elsewhere' } }));
  await fill({ 'Title': '', 'Runs at once': '2' });
  await dialog.waitFor({ state: 'detached' });
  expect(await berth.json<Agent>('agent', 'show', 'coder')).toMatchObject({
    command: ['echo', `hello ${markup}`], title: null, maxRuns: 2, instructions: 'From elsewhere', skillIds: [expect.any(String)], sandbox: null,
  });
  await button(page, 'Pause').click();
  await status('paused');

  await tab('Routines');
  await act('Add routine', { Title: 'Tidy {{what}}', Agent: 'coder', Schedule: 'often' });
  await dialog.getByRole('alert').waitFor();
  await fill({ Schedule: '0 9 1 1 * Europe/Berlin # New year\noff 0 3 * * *', Variables: '[{"name": "what", "defaultValue": "all"}]' });
  await section('History').getByText('Next on Jan 1').waitFor();
  expect(await berth.json('call', 'routine.list', '{}')).toMatchObject([{
    triggers: [{ cronExpression: '0 9 1 1 *', timezone: 'Europe/Berlin', label: 'New year', enabled: true }, { cronExpression: '0 3 * * *', enabled: false }],
  }]);
  await act('Run now', { what: 'the docs' });
  await section('History').getByRole('link', { name: 'Tidy the docs' }).waitFor();
  await shoot(page, 'company-routine');
  await page.getByRole('link', { name: 'coder' }).click();
  await button(section('Runs'), 'Cancel').click();
  await section('Runs').getByText('cancelled', { exact: true }).waitFor();
  await shoot(page, 'company-agent');
  await button(page, 'Resume').click();
  await status('idle');

  await tab('Invites');
  await act('Invite');
  await button(dialog, 'Close').click();
  await button(page, 'Revoke').click();
  await page.getByText('revoked').waitFor();
  await act('Invite', { Name: 'Ada' });
  const guest = await browser.newPage();
  await guest.goto(await page.locator('.company-secret').innerText());
  await button(dialog, 'Close').click();
  await button(guest, 'Join').click();
  await guest.getByRole('link', { name: 'Company' }).click();
  await guest.getByRole('link', { name: 'coder' }).waitFor();
  expect(await guest.locator('.tabs a').allTextContents()).toEqual(['Agents', 'Routines', 'Projects', 'Goals', 'Skills', 'Members']);
  expect(await button(guest, 'Add agent').count()).toBe(0);
  await guest.close();

  await tab('Members');
  await act('Check an assignment', { 'By the member': 'Ada', 'To the agent': 'coder' });
  await dialog.getByRole('status').getByText('deny', { exact: true }).waitFor();
  await shoot(page, 'company-preview');
  await button(dialog, 'Cancel').click();
  await page.getByRole('link', { name: 'Ada' }).click();
  await act('Edit', { Role: 'operator' });
  await act('Grant', { Permission: 'tasks:assign' });
  await section('Grants').getByRole('cell', { name: 'tasks:assign' }).waitFor();
  await button(page, 'Suspend').click();
  await status('suspended');
  expect(await berth.json('call', 'member.show', '{"id": "Ada"}')).toMatchObject({ membershipRole: 'operator', grants: [{ permissionKey: 'tasks:assign' }] });
  await button(page, 'Revoke').click();
  await section('Grants').getByText('None.').waitFor();

  await tab('Audit');
  await page.getByLabel('Search').fill('invite.accept');
  await expect.poll(() => page.locator('tbody code').allTextContents()).toEqual(['invite.accept']);
  await page.getByLabel('Search').fill('');
  await shoot(page, 'company-audit');

  await page.setViewportSize({ width: 375, height: 700 });
  for (const name of await page.locator('.tabs a').allTextContents()) {
    await page.locator('.tabs').getByText(name).click();
    await page.locator('.tabs [aria-current]').getByText(name).waitFor();
    expect(await page.locator('.company-table').evaluate((one) => one.scrollWidth), `${name} fits a phone`).toBeLessThanOrEqual(375);
    await shoot(page, `company-phone-${name}`);
  }
  expect(await page.getByRole('navigation', { name: 'Pages' }).evaluate((bar) => bar.scrollWidth), 'the navigation fits a phone').toBe(375);
  expect(await page.locator('#forged').count()).toBe(0);
});
