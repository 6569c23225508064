// Jobs, webhooks, routes and tools, which tell what they were given.
import type { Feature } from './probe.ts';

let last: unknown = null;
const broken = (): Promise<never> => Promise.reject(new Error('out of order'));

export default {
  setup(ctx) {
    ctx.actions.register('last', () => Promise.resolve(last));
    ctx.actions.register('actor', (_params, context?: { actor: unknown }) => Promise.resolve(context?.actor));
    ctx.actions.register('broken', broken);
    ctx.data.register('company', (params) => Promise.resolve(params.companyId));

    ctx.jobs.register('tidy', (job) => Promise.resolve(void (last = job)));
    ctx.jobs.register('slow', () => new Promise(() => ctx.logger.info('slow job')));
    ctx.jobs.register('broken', broken);

    const declared = { displayName: '', description: '', parametersSchema: {} };
    ctx.tools.register('greet', declared, (params, run) =>
      Promise.resolve({ content: `hello, ${(params as { who: string }).who}`, data: run }),
    );
    ctx.tools.register('give-up', declared, () => Promise.resolve({ error: 'out of order' }));
    return Promise.resolve();
  },
  onWebhook: (input) => (input.endpointKey === 'broken' ? broken() : Promise.resolve(void (last = input))),
  onApiRequest: (input) =>
    input.routeKey === 'broken' ? broken() : Promise.resolve({ status: 201, headers: { ETag: 'v1', 'Set-Cookie': 'a=b' }, body: input }),
} satisfies Feature;
