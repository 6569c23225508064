// Plugins' views in the console, with a plugin that is built on the real SDK.
import type { Comment, Company, Issue, PluginUI } from '@berth/sdk';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Locator, Page } from 'playwright-core';
import { afterAll, beforeAll, expect } from 'vitest';
import { type Berth, test } from './harness.ts';
import { buildPlugin, type BuiltPlugin, testdata } from './plugin-rig.ts';

let built: BuiltPlugin;
beforeAll(async () => {
  built = await buildPlugin(join(testdata, 'pages'));
  await writeFile(join(built.dir, 'ui/help.html'), '<p>Help is <script>document.write(origin)</script></p>');
  await built.tool('esbuild', 'ui.tsx', '--bundle', '--external:react', '--jsx=automatic', '--format=esm', '--outfile=package/ui/bundled.js');
  await built.tool('esbuild', join(import.meta.dirname, '../sdk/src/session.ts'), '--bundle', '--format=esm', '--outfile=package/ui/session.js');
});
afterAll(() => built.remove());

const element = (page: Page, title: string) => page.locator(`iframe[title="${title}"]`);
const view = (page: Page, title: string) => element(page, title).contentFrame();
const press = (page: Page, name: string) => page.getByRole('button', { name, exact: true }).click();
const box = async (of: Locator) => (await of.boundingBox())!;
const go = (page: Page, path: string) => page.evaluate((to) => void (location.hash = `#/app${to}`), path);

/** Installs the plugin under an open console, and opens its page by its sidebar entry. */
async function install(berth: Berth, page: Page): Promise<string> {
  await berth.run('plugin', 'install', '--yes', built.dir);
  await view(page, 'Entry').getByRole('link', { name: 'Notes' }).click();
  await view(page, 'Notebook').getByText(/^Live/).waitFor();
  return page.url().split('/').at(-2)!;
}

async function add(page: Page, text: string) {
  await view(page, 'Notebook').getByLabel('Note', { exact: true }).fill(text);
  await view(page, 'Notebook').getByRole('button', { name: 'Add' }).click();
}

test('the test plugin agrees with the SDK’s types', async () => {
  await expect(built.tool('tsc')).resolves.toMatchObject({ stdout: '' });
});

test('slots show, and their hooks reach the worker and the console', async ({ berth, page }) => {
  const prefix = await install(berth, page);
  const notebook = view(page, 'Notebook');
  const where = (title = 'Notebook') => expect.poll(() => view(page, title).getByRole('status').textContent());

  await add(page, '');
  await page.getByText(/Notes: WORKER_ERROR — .*a note needs text/).waitFor();
  await add(page, '<b>milk</b>');
  await page.getByText('Notes: Added <b>milk</b>').waitFor();
  await press(page, 'Show');
  await where().toBe(`${prefix} /${prefix}/notes/shown`);
  await add(page, 'last');
  await notebook.getByText('Not live: <b>milk</b>, last').waitFor();
  await notebook.getByLabel('2 notes').waitFor();

  await view(page, 'Shelf').getByText('Old notes').click();
  await where().toBe(`${prefix} /${prefix}/notes/old?page=2 from-shelf`);
  await page.goBack();
  await where().toBe(`${prefix} /${prefix}/notes/shown`);
  expect(await notebook.getByLabel('Note', { exact: true }).inputValue(), 'the page stayed mounted').toBe('last');

  await view(page, 'Shelf').getByText('New shelf').click();
  await expect.poll(async () => (await box(element(page, 'Shelf'))).width).toBe(1240);
  await view(page, 'Shelf').getByText('Cancel').click();
  await expect.poll(async () => (await box(element(page, 'Shelf'))).width).toBe(240);

  await page.getByRole('link', { name: 'Dashboard' }).click();
  await view(page, 'Broken').getByText('does not export Absent').waitFor();
  expect(await page.locator('.plugin-widgets .grow').allTextContents()).toEqual(['Broken', 'Latest']);
  await view(page, 'Latest').getByLabel('2 notes').waitFor();
  await view(page, 'Latest').getByText(/^Live/).waitFor();
  const spare = async () => Math.round((await box(element(page, 'Latest'))).height - (await box(view(page, 'Latest').locator('#root'))).height);
  await press(page, 'Act');
  await view(page, 'Latest').getByLabel('3 notes').waitFor();
  await expect.poll(spare).toBeOneOf([0, 1]);

  for (const [name, path] of [['Note settings', 'settings/plugins/notes/settings'], ['Company notes', 'company/settings/paper']] as const) {
    await go(page, `/${prefix}/dashboard`);
    await page.getByRole('link', { name }).click();
    await where(name).toBe(`${prefix} /${prefix}/${path}`);
  }
  const issue = await berth.json<Issue>('issue', 'add', 'See https://tickets.example/7');
  const comment = await berth.json<Comment>('issue', 'comment', issue.id, 'Seen');
  await go(page, `/${prefix}/issues/${issue.identifier}`);
  await page.getByRole('link', { name: 'ticket 7' }).getByText('3 notes').waitFor();
  await berth.run('plugin', 'action', 'notes', 'add', '{"text":"one more"}');
  await press(page, 'Refresh the links');
  await page.getByRole('link', { name: 'ticket 7' }).getByText('4 notes').waitFor();
  await where('Gloss').toContain(`comment ${comment.id}`);
  await press(page, 'Plugins’ actions');
  await where('Quote').toContain(`comment ${comment.id}`);
  await go(page, `/${prefix}/issues/${issue.id}?tab=plugin:notes:one`);
  await where('First tab').toContain(`issue ${issue.id}`);
  expect(await element(page, 'Button').count()).toBe(0);
  await page.getByRole('link', { name: 'Second tab' }).click();
  await where('Second tab').toContain(`issue ${issue.id}`);
  const project = await berth.json<{ id: string }>('project', 'add', 'site', '--dir', berth.work);
  await go(page, `/${prefix}/projects/site`);
  await where('Button').toContain(`project ${project.id}`);
  await where('Project notes').toContain(`project ${project.id}`);
  expect(await page.locator('.tabs a').allTextContents()).toEqual(['Overview', 'Second tab']);
  await page.getByRole('link', { name: 'Second tab' }).click();
  await where('Second tab').toContain(`project ${project.id}`);

  await page.getByRole('link', { name: 'Settings', exact: true }).click();
  await press(page, 'dark');
  await view(page, 'Entry').locator('html.dark').waitFor({ state: 'attached' });
});

test('launchers navigate, and open overlays that change size and tell of their closing', async ({ berth, page }) => {
  const prefix = await install(berth, page);
  const dialog = page.locator('.plugin-overlay');
  const open = async (name: string, bounds: string) => {
    await press(page, name);
    await view(page, name).getByText(`${name.toLowerCase()} is ${bounds}`).waitFor();
  };
  const closed = async (name: string, reason: string) => {
    await view(page, 'Notebook').getByText(`${name} before ${reason}, ${name} after ${reason}`).waitFor();
    await dialog.waitFor({ state: 'detached' });
  };

  await press(page, 'Go');
  await page.waitForURL(`**/#/app/${prefix}/notes/launched`);
  await press(page, 'Link');
  await view(page, 'Notebook').getByText('/notes/linked?x=1').waitFor();

  await open('Modal', 'compact');
  expect((await box(dialog)).width).toBe(448);
  await view(page, 'Modal').getByText('Grow').click();
  await view(page, 'Modal').getByText('modal is wide').waitFor();
  expect(await box(dialog)).toMatchObject({ width: 800, height: 500 });
  await page.keyboard.press('Escape'); // inside the frame
  await closed('modal', 'escapeKey');

  await open('Drawer', 'default');
  expect(await box(dialog)).toEqual({ x: 800, y: 0, width: 640, height: 900 });
  await page.mouse.click(400, 400);
  await closed('drawer', 'backdrop');

  const button = await box(page.getByRole('button', { name: 'Popover' }));
  await open('Popover', 'inline');
  expect(Math.abs((await box(dialog)).x - button.x)).toBeLessThan(12);
  await page.goBack();
  await closed('popover', 'hostNavigation');

  await open('Modal', 'compact');
  await view(page, 'Modal').getByText('Hang').click();
  await press(page, 'Close');
  await closed('modal', 'programmatic');

  await press(page, 'File');
  await view(page, 'File').getByText('Help is null').waitFor();
  await berth.run('plugin', 'revoke', 'notes', 'ui.sidebar.register');
  await dialog.waitFor({ state: 'detached' });
  await element(page, 'Entry').waitFor({ state: 'detached' });
  expect(await element(page, 'Notebook').count()).toBe(1);
});

test('each company has its own data, streams and storage', async ({ berth, page }) => {
  const first = await install(berth, page);
  const inPage = <T>(run: () => T) => view(page, 'Notebook').locator('main').evaluate(run);
  expect(await page.getByLabel('Company').count()).toBe(0);
  await inPage(() => localStorage.setItem('draft', 'ours'));
  await expect.poll(() => view(page, 'Shelf').locator('aside').evaluate(() => localStorage.getItem('draft'))).toBe('ours');
  await expect(inPage(() => localStorage.setItem('big', 'x'.repeat(1 << 20)))).rejects.toThrow('a plugin may store');
  await add(page, 'ours');

  const other = await berth.json<Company>('company', 'add', 'Zenith');
  await berth.run('plugin', 'enable', 'notes', '--company', other.id);
  await page.getByLabel('Company').selectOption('Zenith');
  await view(page, 'Notebook').getByText(`${other.issuePrefix} /${other.issuePrefix}/notes`).waitFor();
  await view(page, 'Notebook').getByText(/^Live/).waitFor();
  await berth.run('plugin', 'action', 'notes', 'add', '{"text":"ours too"}');
  await add(page, 'theirs');
  await view(page, 'Notebook').getByText('Live: theirs', { exact: true }).waitFor();
  await view(page, 'Notebook').getByLabel('1 notes').waitFor();
  expect(await inPage(() => localStorage.length)).toBe(0);

  // A view that speaks for itself, without the hooks, gets no further.
  const answers = await view(page, 'Notebook').locator('main').evaluate(`(async () => {
    const { KernelSession } = await import(location.pathname + 'session.js');
    const greeted = new Promise((resolve) => addEventListener('message', resolve));
    parent.postMessage('berth.frame', '*');
    const session = new KernelSession((await greeted).ports[0], { nonce: window.name });
    globalThis.ask = (method, params) => session.call(method, params).catch((error) => error.wireCode);
    const [company] = ${JSON.stringify(await berth.json<Company[]>('company', 'ls'))};
    return [
      await ask('data', { key: 'notes', plugin: 'another', company: company.id, params: { companyId: company.id } }),
      await ask('session.list', {}),
      await ask('host.list', { kind: 'projects' }),
      await ask('host.list', { kind: 'projects', companyId: company.id }),
      await ask('host.list', { kind: 'issues' }),
      await ask('navigate', { to: 'javascript:void 0' }),
      await ask('store', { area: 'location', key: 'a', value: 'b' }),
    ];
  })()`);
  expect(answers).toEqual([['theirs'], 'method_not_found', [], 'forbidden', 'forbidden', 'invalid_argument', 'invalid_argument']);
  await view(page, 'Notebook').locator('main').evaluate(`void setTimeout(ask, 0, 'navigate', { to: '/#/app/../${first}/notes' })`).catch(() => undefined); // the frame goes
  await page.waitForURL(`**/#/app/${other.issuePrefix}/${first}/notes`);

  await go(page, `/${first}/notes`);
  await page.reload();
  await view(page, 'Notebook').getByLabel('2 notes').waitFor();
  expect(await inPage(() => localStorage.getItem('draft'))).toBe('ours');
  await go(page, '/NOBODY/notes');
  await page.getByText('No plugin has a page here').waitFor();
});

test('a frame has no origin, no network and none of the console', async ({ berth, browser }) => {
  // The usual page fails on any breach of the policy, and these are on purpose.
  const context = await browser.newContext();
  const page = await context.newPage();
  const { url, origin, token } = await berth.web();
  await page.goto(url);
  await page.evaluate(() => {
    document.cookie = 'plain=secret';
    localStorage.setItem('plain', 'secret');
  });
  const prefix = await install(berth, page);
  const main = view(page, 'Notebook').locator('main');

  expect(await main.evaluate(() => {
    const attempt = (run: () => unknown) => {
      try {
        return run();
      } catch (error) {
        return (error as Error).name;
      }
    };
    return {
      origin: window.origin, cookie: document.cookie, storage: localStorage.getItem('plain'),
      realCookie: attempt(() => Reflect.get(Document.prototype, 'cookie', document)),
      dom: attempt(() => parent.document.title), top: attempt(() => (top!.location.href = '/healthz')),
    };
  })).toEqual({ origin: 'null', cookie: '', storage: null, realCookie: 'SecurityError', dom: 'SecurityError', top: 'SecurityError' });

  // Any page may load kernel.js, so only the policy is in the way.
  expect(await main.evaluate(async () => {
    const refused = (run: () => unknown) => new Promise((resolve) => {
      addEventListener('securitypolicyviolation', (event) => resolve(event.effectiveDirective), { once: true });
      Promise.resolve().then(run).catch(() => undefined);
    });
    return [
      await refused(() => fetch('/kernel.js')),
      await refused(() => new WebSocket(`ws://${location.host}/wire`)),
      await refused(() => (new Image().src = '/icon.svg')),
      await refused(() => document.head.append(Object.assign(document.createElement('script'), { src: '/kernel.js' }))),
    ];
  })).toEqual(['connect-src', 'connect-src', 'img-src', 'script-src-elem']);

  // A bundled copy of the SDK finds the same hooks through the global bridge.
  await main.evaluate(`import(location.pathname + 'bundled.js').then(({ Notes }) => {
    const { react, reactDomClient } = globalThis.__paperclipPluginBridge__;
    reactDomClient.createRoot(document.querySelector('form').appendChild(document.createElement('div'))).render(react.createElement(Notes));
  })`);
  await main.locator('form').getByLabel('0 notes').waitFor({ state: 'attached' });

  await view(page, 'Notebook').getByText('Elsewhere').click();
  await page.getByRole('dialog').getByText('http://127.0.0.1:1/?notes=all').waitFor();
  await press(page, 'Cancel');
  expect(context.pages()).toHaveLength(1);

  const breach = page.evaluate(() => new Promise((resolve) => addEventListener('securitypolicyviolation', (event) => resolve(event.effectiveDirective))));
  await main.evaluate(() => void setTimeout(() => (location.href = '/healthz')));
  expect(await breach).toBe('frame-src');
  expect(page.url()).toBe(`${origin}/#/app/${prefix}/notes`);
  await context.close();

  const listed = await fetch(`${origin}/api/plugin.pages`, { method: 'POST', headers: { Authorization: `Bearer ${token}` } });
  const [{ token: opener }] = (await listed.json()) as [PluginUI];
  const status = async (path: string) => (await fetch(`${origin}/_plugins/${path}`)).status;
  expect((await fetch(`${origin}/_plugins/${opener}/help.html`)).headers.get('Content-Security-Policy')).toMatch(/^sandbox .*connect-src 'none'/);
  expect([await status(`${opener}/index.js`), await status(`${opener}/..%2fworker.js`), await status('notes/index.js')]).toEqual([200, 404, 404]);
  await berth.run('plugin', 'disable', 'notes');
  await berth.run('plugin', 'enable', 'notes');
  expect(await status(`${opener}/index.js`)).toBe(404);
});
