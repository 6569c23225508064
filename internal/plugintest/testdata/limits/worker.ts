// The actions that web/e2e/frame-limits.test.ts calls.
import { definePlugin, runWorker } from '@paperclipai/plugin-sdk';

let release = () => {};
const released = new Promise<void>((resolve) => (release = resolve));
let emitted = 0;

runWorker(definePlugin({
  async setup(ctx) {
    ctx.actions.register('measure', async ({ text }) => String(text).length);
    ctx.actions.register('hold', () => released);
    ctx.actions.register('release', async () => release());
    ctx.actions.register('issue', ({ companyId }) => ctx.issues.create({ companyId: String(companyId), title: 'Its own' }));
    ctx.actions.register('emit', async ({ companyId, count }) => {
      ctx.streams.open('numbers', String(companyId));
      for (let i = 0; i < Number(count); i++) ctx.streams.emit('numbers', ++emitted);
    });
  },
}), import.meta.url);
