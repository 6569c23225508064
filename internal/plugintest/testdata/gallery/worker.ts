import { definePlugin, runWorker } from '@paperclipai/plugin-sdk';

const markup = '<b id=forged>';
let checks = 0;

function fail(): never {
  throw new Error(`broken ${markup}`);
}

runWorker(definePlugin({
  async setup(ctx) {
    const tool = (name: string) => ctx.manifest.tools!.find((one) => one.name === name)!;
    ctx.actions.register('double', async ({ n }) => 2 * Number(n));
    ctx.actions.register('fail', fail);
    ctx.jobs.register('sync', async () => ctx.logger.info(`synced ${markup}`, { items: 3 }));
    ctx.jobs.register('fail', fail);
    ctx.tools.register('greet', tool('greet'), async (params) => ({ content: `Hello, ${(params as { who: string }).who}` }));
    ctx.tools.register('crash', tool('crash'), () => process.exit(3));
  },
  onHealth: async () => ({ status: 'ok', message: `check ${++checks}` }),
  onConfigChanged: async () => undefined,
  onValidateConfig: async ({ channel }) => ({ ok: channel !== 'closed', errors: ['that channel is closed'], warnings: channel === 'loud' ? ['it is loud there'] : [] }),
  onWebhook: async ({ rawBody }) => (rawBody === 'bad' ? fail() : undefined),
}), import.meta.url);
