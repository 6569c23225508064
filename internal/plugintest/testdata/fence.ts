// Folders and the network: through the host, and by the worker's own hand.
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import type { Feature } from './probe.ts';

interface Params {
  companyId: string;
  folderKey: string;
  path: string;
  relativePath: string;
  contents: string;
  url: string;
  init?: RequestInit;
}

export default {
  setup(ctx) {
    const action = (key: string, handle: (params: Params) => unknown): void =>
      ctx.actions.register(key, async (params) => await handle(params as unknown as Params));

    action('localFolders.declarations', () => ctx.localFolders.declarations());
    action('localFolders.configure', (p) => ctx.localFolders.configure(p));
    action('localFolders.status', (p) => ctx.localFolders.status(p.companyId, p.folderKey));
    action('localFolders.list', (p) => ctx.localFolders.list(p.companyId, p.folderKey, p));
    action('localFolders.readText', (p) => ctx.localFolders.readText(p.companyId, p.folderKey, p.relativePath));
    action('localFolders.writeTextAtomic', (p) => ctx.localFolders.writeTextAtomic(p.companyId, p.folderKey, p.relativePath, p.contents));
    action('localFolders.deleteFile', (p) => ctx.localFolders.deleteFile(p.companyId, p.folderKey, p.relativePath));
    action('http.fetch', async (p) => {
      const response = await ctx.http.fetch(p.url, p.init);
      const { status, statusText, headers, body } = response;
      return { status, statusText, headers: Object.fromEntries(headers), body: body && (await response.text()) };
    });

    action('own.read', (p) => readFileSync(p.path, 'utf8'));
    action('own.write', (p) => writeFileSync(p.path, p.contents));
    action('own.get', async (p) => (await fetch(p.url)).text());
    action('own.nest', () => void execFileSync('unshare', ['--user', 'true']));
    return Promise.resolve();
  },
} satisfies Feature;
