// What every probe does: echo, config, logs, health, and ways to misbehave.
import { spawn } from 'node:child_process';
import type { Feature } from './probe.ts';

const configs: unknown[] = [];
let status: 'ok' | 'degraded' = 'ok';
let farewell = (): void => {};

/** Resolves to a call's result, or to the code of its refusal. */
const outcome = (call: Promise<unknown>): Promise<unknown> => call.catch((error: { code?: number }) => error.code);

export default {
  setup(ctx) {
    const action = (key: string, handle: (params: Record<string, unknown>) => unknown): void =>
      ctx.actions.register(key, (params) => Promise.resolve(handle(params)));
    const config = (of: unknown): Promise<unknown> => outcome(ctx.config.get(of as string | undefined));
    farewell = () => ctx.logger.info('shutting down');

    ctx.data.register('echo', (params) => Promise.resolve(params.text));
    action('echo', (params) => params.text);
    action('env', () => Object.keys(process.env).sort());
    action('log', (params) => ctx.logger.warn(String(params.text), { n: 1 }));
    action('degrade', () => void (status = 'degraded'));
    action('configs', () => configs);
    action('config', (params) => config(params.of));

    // Two ways to make a call later: within an invocation that is over by then, and within none.
    const later = (): ((of: unknown) => Promise<unknown>) => {
      let ask: (of: unknown) => void = () => {};
      const answer = new Promise((resolve) => (ask = resolve)).then(config);
      return (of) => (ask(of), answer);
    };
    const unscoped = Array.from({ length: 16 }, later);
    const stale: typeof unscoped = [];
    action('keep', () => void stale.push(later()));
    action('config.stale', (params) => stale.pop()?.(params.of));
    action('config.unscoped', (params) => unscoped.pop()?.(params.of));

    action('hang', () => new Promise(() => ctx.logger.info('hanging')));
    action('crash', () => process.exit(3));
    action('noise', (params) => {
      for (let i = 0; i < Number(params.lines); i++) {
        console.log(`noise ${i}`);
        console.error(`grumble ${i}`);
      }
    });
    action('spawn', () => spawn('sh', ['-c', 'trap "" TERM HUP; exec sleep 600'], { detached: true, stdio: 'ignore' }).pid);
    return Promise.resolve();
  },
  onHealth: () => Promise.resolve({ status }),
  onShutdown: () => Promise.resolve(farewell()),
  onConfigChanged: (config) => Promise.resolve(void configs.push(config)),
  onValidateConfig: ({ greeting }) =>
    Promise.resolve(greeting === 'rude' ? { ok: false, errors: ['be polite'] } : { ok: true, warnings: greeting === '' ? ['say something'] : [] }),
} satisfies Feature;
