// Builds a plugin on the real Paperclip SDK, at the version that the Go tests pin.
import { execFile } from 'node:child_process';
import { cp, mkdtemp, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';

const exec = promisify(execFile);

export const testdata = join(import.meta.dirname, '../../internal/plugintest/testdata');

export interface BuiltPlugin {
  /** The package, which berth can install. */
  dir: string;
  /** Runs one of the pinned tools in a copy of the sources. */
  tool: (name: string, ...args: string[]) => Promise<unknown>;
  remove: () => Promise<void>;
}

/** Builds a folder that has manifest.json, worker.ts and ui.tsx. As is usual, the UI leaves React and the SDK to the host. */
export async function buildPlugin(source: string): Promise<BuiltPlugin> {
  const cwd = await mkdtemp(join(tmpdir(), 'berth-plugin-'));
  const dir = join(cwd, 'package');
  const remove = () => rm(cwd, { recursive: true, force: true });
  const tool = (name: string, ...args: string[]) => exec(join(cwd, 'node_modules/.bin', name), args, { cwd });
  try {
    await cp(source, cwd, { recursive: true });
    for (const name of ['package.json', 'package-lock.json']) await cp(join(testdata, name), join(cwd, name));
    await exec('npm', ['ci', '--ignore-scripts', '--prefer-offline', '--no-audit', '--no-fund'], { cwd });
    await symlink(join(import.meta.dirname, '../node_modules/@types/react'), join(cwd, 'node_modules/@types/react'));
    await tool('esbuild', 'worker.ts', '--bundle', '--platform=node', '--format=esm', '--outfile=package/worker.js');
    await tool('esbuild', 'ui.tsx', '--bundle', '--packages=external', '--jsx=automatic', '--format=esm', '--outfile=package/ui/index.js');
    await cp(join(source, 'manifest.json'), join(dir, 'manifest.json'));
    const paperclipPlugin = { manifest: 'manifest.json', worker: 'worker.js', ui: 'ui' };
    await writeFile(join(dir, 'package.json'), JSON.stringify({ name: 'berth-test-plugin', version: '1.0.0', type: 'module', paperclipPlugin }));
  } catch (error) {
    await remove();
    throw error;
  }
  return { dir, tool, remove };
}
