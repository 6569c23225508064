// The real llm-wiki, from the npm registry, unmodified and sandboxed.
import type { Company, Issue, Plugin, Run } from '@berth/sdk';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { expect } from 'vitest';
import { shoot, test } from './harness.ts';

const id = 'paperclipai.plugin-llm-wiki';
const path = 'wiki/concepts/tides.md';
const contents = '# Tides\n\nThe moon pulls the sea twice a day.\n\n## Spring tides\n\nThey come at **full moon**.';

/** At an issue it closes that. At a prompt it answers from the page, which it reads by the plugin's tool. */
const maintainer = (berth: string) => `
task=$(${berth} inbox)
if [ -n "$BERTH_ISSUE" ]; then exec ${berth} issue edit "$BERTH_ISSUE" --status done; fi
case $task in *"Question: Why are there tides?"*) ;; *) exit 1 ;; esac
test -f "$BERTH_SKILLS/wiki-query/SKILL.md" || exit 2
${berth} plugin tool ${id} wiki_read_page "$1" | grep -o 'The moon[^.]*' | head -n 1
`;

test('llm-wiki keeps pages, asks its agent once, and shows its views', async ({ berth, page }) => {
  const call = <T>(method: string, params: object) => berth.json<T>('call', method, JSON.stringify(params));
  const company = (await berth.json<Company[]>('company', 'ls'))[0]!;
  const wiki = { companyId: company.id, wikiId: 'default' };
  const tool = (name: string, args: object) => berth.json<{ content: string; data: unknown }>('plugin', 'tool', id, name, JSON.stringify({ ...wiki, ...args }));
  const root = join(berth.work, 'wiki');

  // npm reaches the registry as it does for this user.
  const settings = Object.entries(process.env).filter(([name]) => /^(npm_config_|NODE_EXTRA_CA_CERTS$|(https?|no)_proxy$)/i.test(name));
  Object.assign(berth.env, { npm_config_userconfig: join(homedir(), '.npmrc'), npm_config_cache: join(homedir(), '.npm'), npm_config_prefer_offline: 'true' }, Object.fromEntries(settings));
  expect(await berth.json<Plugin>('plugin', 'install', '--yes', 'npm:@paperclipai/plugin-llm-wiki@0.1.0')).toMatchObject({ id, status: 'ready', trusted: false });
  await mkdir(root);
  await berth.run('plugin', 'folder', id, 'wiki-root', root);
  expect(await berth.json('plugin', 'action', id, 'bootstrap-root')).toMatchObject({
    space: { slug: 'default' }, writtenFiles: expect.arrayContaining(['AGENTS.md', 'wiki/index.md']) as unknown,
    managedAgent: { agent: { status: 'paused' } }, managedProject: { project: { name: 'LLM Wiki' } },
  });
  expect(await berth.json('plugin', 'data', id, 'overview')).toMatchObject({ folder: { healthy: true } });

  // A search reads the tables that the migrations made.
  await tool('wiki_write_page', { path, contents });
  expect(await readFile(join(root, path), 'utf8')).toBe(contents);
  expect((await tool('wiki_read_page', { path })).content).toBe(contents);
  expect((await tool('wiki_search', { query: 'TIDES' })).data).toMatchObject({ results: [{ kind: 'page', path, title: 'Tides' }] });
  expect((await tool('wiki_search', { query: 'volcano' })).data).toMatchObject({ results: [] });

  await writeFile(join(berth.work, 'maintainer.sh'), maintainer(berth.binary));
  await berth.run('agent', 'add', 'scribe', '--', 'sh', join(berth.work, 'maintainer.sh'), JSON.stringify({ ...wiki, path }));
  await berth.run('plugin', 'agent', id, 'wiki-maintainer', 'scribe');

  await page.emulateMedia({ colorScheme: 'dark' });
  await page.frameLocator('.sidebar iframe').getByRole('link', { name: 'Wiki' }).click();
  const [side, main] = [page.frameLocator('iframe[data-layout=side]'), page.frameLocator('iframe[data-layout=fill]')];
  const open = (to: string) => page.goto(new URL(`#/app/${company.issuePrefix}/wiki/${to}`, page.url()).href);
  await side.getByText('Tides').click();
  await main.locator('strong').getByText('full moon').waitFor();
  await shoot(page, 'wiki-page');

  await side.getByRole('link', { name: 'Ask' }).click();
  await main.getByPlaceholder('Ask the wiki…').fill('Why are there tides?');
  await main.getByRole('button', { name: 'Send' }).click();
  await main.getByText('The moon pulls the sea twice a day').first().waitFor();
  const operation = async (kind: string) => (await call<Issue[]>('issue.list', { originKind: `plugin:${id}:operation:${kind}` }))[0];
  await expect.poll(async () => (await operation('query'))?.status).toBe('done');
  await shoot(page, 'wiki-ask');
  const query = (await operation('query'))!;
  await expect.poll(() => call('issue.comments', { issueId: query.id })).toMatchObject([{ body: 'Query completed.\n\nThe moon pulls the sea twice a day' }]);
  const started = async () => (await call<Run[]>('run.list', {})).filter((run) => run.startedAt);
  expect(await started()).toMatchObject([{ id: query.originRunId, issueId: null, status: 'succeeded' }]);

  // A dropped file becomes an issue that is only assigned, and the view attaches the file to it.
  await main.locator('main').evaluate((target) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File(['Neap tides are små.'], 'neap.txt', { type: 'text/plain' }));
    target.dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true }));
  });
  await main.getByRole('button', { name: 'Capture & ingest' }).click();
  await page.getByText('Files queued for ingest').waitFor();
  const ingest = (await operation('ingest'))!;
  const [file] = await call<{ id: string }[]>('attachment.list', { issueId: ingest.id });
  expect(await call('attachment.read', { id: file?.id })).toMatchObject({ originalFilename: 'neap.txt', contentBase64: Buffer.from('Neap tides are små.').toString('base64') });
  await expect.poll(started).toMatchObject([{ issueId: ingest.id, status: 'succeeded' }, { id: query.originRunId }]);

  const other = await call<Issue>('issue.add', { title: 'Not the wiki’s' });
  const upload = (companyId: string, issueId: string, size: number) => main.locator('main').evaluate(async (_, [url, size]) => {
    const body = new FormData();
    body.append('file', new File([new Uint8Array(size)], 'stray.bin'));
    return (await fetch(url, { method: 'POST', body })).text();
  }, [`/api/companies/${companyId}/issues/${issueId}/attachments`, size] as const);
  expect(await upload(company.id, other.id, 1)).toContain('own issues');
  expect(await upload(other.id, ingest.id, 1)).toContain('only the company');
  expect(await upload(company.id, ingest.id, (5 << 20) + 1)).toContain('up to 5 MiB');
  expect(await call('attachment.list', { issueId: other.id })).toEqual([]);

  await side.getByRole('link', { name: 'History' }).click();
  await main.getByRole('link', { name: /Ingest file: neap.txt/ }).waitFor();
  await main.getByRole('link', { name: /Why are there tides/ }).waitFor();
  expect(await main.getByText(other.title).count()).toBe(0);
  await shoot(page, 'wiki-history');

  await side.getByRole('link', { name: 'Settings' }).click();
  page.once('dialog', (question) => void question.accept());
  await main.getByRole('button', { name: 'Fix them all' }).click(); // which adds its routines
  await main.getByText('configuration errors detected').waitFor({ state: 'detached' });
  await main.locator('fieldset button').getByText('wiki-maintainer').first().waitFor();
  await shoot(page, 'wiki-settings');
  await main.getByText('Open agent').click();
  await page.locator('.company-facts').getByRole('link', { name: 'scribe' }).waitFor();
  await open('settings/routines');
  await main.getByRole('group', { name: 'Run LLM Wiki lint' }).getByRole('button', { name: 'Run now' }).click();
  await expect.poll(async () => (await started()).map((run) => run.status)).toEqual(['succeeded', 'succeeded', 'succeeded']);
  await shoot(page, 'wiki-routines');

  // It distils the board's own history into pages.
  const project = await call<{ id: string }>('project.add', { name: 'Harbour', dir: berth.work });
  const decided = await call<Issue>('issue.add', { title: 'Dredge the channel', projectId: project.id, status: 'done' });
  await berth.run('issue', 'comment', decided.id, 'Decision: dredge at low tide.');
  await berth.run('plugin', 'action', id, 'update-event-ingestion-settings', JSON.stringify({ enabled: true, sources: { issues: true, comments: true, documents: true } }));
  const distilled = await berth.run('plugin', 'action', id, 'distill-paperclip-project-page', JSON.stringify({ projectId: project.id }));
  expect(distilled).toContain('wiki/projects/harbour/index.md');
  expect(distilled).toContain(decided.title);
  expect(await berth.run('plugin', 'logs', id)).not.toMatch(/\berror\b/i);
});
