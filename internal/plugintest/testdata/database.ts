// The plugin's database. The oldest SDK has no client for it.
import type { Feature } from './probe.ts';

export default {
  setup(ctx) {
    ctx.actions.register('db.namespace', () => Promise.resolve('db' in ctx ? ctx.db.namespace : null));
    ctx.actions.register('db.query', (p) => ctx.db.query(p.sql as string, p.params as unknown[] | undefined));
    ctx.actions.register('db.execute', (p) => ctx.db.execute(p.sql as string, p.params as unknown[] | undefined));
    return Promise.resolve();
  },
} satisfies Feature;
