// A provider whose sandboxes are folders in config.root, where it also lists its calls. The action "fault" makes it misbehave.
import { execFileSync, spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { appendFileSync, copyFileSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import type { PluginContext } from '@paperclipai/plugin-sdk';
import type { Feature } from './probe.ts';

let host: PluginContext;
let fault = '';
const channels = new Map<string, ChildProcessWithoutNullStreams>();
const sessionOf = (route: string) => `session-${route}`;

function record(method: string, { driverKey, config }: { driverKey: string; config: Record<string, unknown> }): string {
  const root = config.root as string;
  appendFileSync(`${root}/calls`, `${driverKey} ${method} ${(config.token as string | undefined) ?? ''}\n`);
  return root;
}

export default {
  setup(ctx) {
    host = ctx;
    ctx.actions.register('fault', ({ kind }) => {
      fault = kind as string;
      if (fault === 'die') setImmediate(() => process.exit(1));
      if (fault === 'cut') for (const route of channels.keys()) ctx.duplexChannel.exit(route, sessionOf(route), 0, true);
      if (fault === 'stray') {
        ctx.execution.log('stdout', 'STRAY');
        for (const route of channels.keys()) {
          ctx.duplexChannel.data(route, 'another', Buffer.from('STRAY'));
          ctx.duplexChannel.data('another', sessionOf(route), Buffer.from('STRAY'));
          ctx.duplexChannel.exit(route, 'another', 99);
          ctx.loginPty.output(route, sessionOf(route), 'STRAY');
        }
      }
      return Promise.resolve(null);
    });
    return Promise.resolve();
  },
  onEnvironmentValidateConfig(p) {
    if (p.config.bad) return Promise.resolve({ ok: false, errors: ['bad is bad'] });
    record('validate', p);
    return Promise.resolve({ ok: true, normalizedConfig: { region: 'north', ...p.config } });
  },
  onEnvironmentAcquireLease(p) {
    const remoteCwd = mkdtempSync(`${record('acquire', p)}/lease-`);
    return Promise.resolve({ providerLeaseId: remoteCwd, metadata: { remoteCwd } });
  },
  onEnvironmentReleaseLease(p) {
    record('release', p);
    if (p.providerLeaseId) rmSync(p.providerLeaseId, { recursive: true, force: true });
    return Promise.resolve();
  },
  onEnvironmentExecute(p) {
    const child = spawn(p.command, p.args ?? [], { cwd: p.cwd, env: { PATH: '/usr/bin:/bin', ...p.env } });
    const output = { stdout: '', stderr: '' };
    for (const stream of ['stdout', 'stderr'] as const) {
      child[stream].setEncoding('utf8').on('data', (chunk: string) => {
        output[stream] += chunk;
        if (!p.config.quiet) host.execution.log(stream, chunk);
      });
    }
    child.stdin.on('error', () => undefined).end(p.stdin);
    return new Promise((resolve) => child.on('close', (exitCode, signal) => resolve({ exitCode, signal, timedOut: false, ...output })));
  },
  onEnvironmentSyncIn(p) {
    record('syncIn', p);
    for (const { files, postUploadCommands } of p.operations) {
      for (const file of files) copyFileSync(file.sourcePath, file.targetPath);
      for (const { command, cwd } of postUploadCommands ?? []) execFileSync('sh', ['-c', command], { cwd });
    }
    return Promise.resolve({ operations: [] });
  },
  onEnvironmentSyncOut(p) {
    record('syncOut', p);
    for (const file of p.operations.flatMap((operation) => operation.files)) (fault === 'link' ? symlinkSync : copyFileSync)(file.sourcePath, file.targetPath);
    return Promise.resolve({ operations: [] });
  },
  async onDuplexChannelOpen({ hostRouteId, command: [program = '', ...args] }) {
    const workerSessionId = sessionOf(hostRouteId);
    const child = spawn(program, args, { env: { PATH: '/usr/bin:/bin' } });
    channels.set(hostRouteId, child);
    child.stdin.on('error', () => undefined);
    child.stdout.on('data', (chunk: Buffer) => host.duplexChannel.data(hostRouteId, workerSessionId, chunk));
    const closed = new Promise((resolve) => child.on('close', (code) => resolve(host.duplexChannel.exit(hostRouteId, workerSessionId, code))));
    if (fault === 'late' && program === 'sh') await closed;
    return { hostRouteId, workerSessionId };
  },
  onDuplexChannelWrite: ({ hostRouteId, data }) => new Promise((resolve) => channels.get(hostRouteId)?.stdin.write(Buffer.from(data, 'base64'), () => resolve())),
  onDuplexChannelStop: ({ hostRouteId }) => Promise.resolve(void channels.get(hostRouteId)?.kill('SIGKILL')),
  onDuplexChannelClose({ hostRouteId }) {
    channels.get(hostRouteId)?.stdin.destroy();
    channels.delete(hostRouteId);
    return Promise.resolve({ hostRouteId, workerSessionId: sessionOf(hostRouteId) });
  },
} satisfies Feature;
