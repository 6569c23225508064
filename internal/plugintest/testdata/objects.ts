// A tracker whose tickets are at https://tracker.example/TYPE/ID, and stand as the action "ticket" says.
import type { PluginExternalObjectResolveResult as Result } from '@paperclipai/plugin-sdk';
import type { Feature } from './probe.ts';

const tickets = new Map<string, Result>();
const asked: string[] = [];

function look(how: string, id: string): Result {
  asked.push(`${how} ${id}`);
  const result = tickets.get(id);
  if (!result) throw new Error(`there is no ticket ${id}`);
  return result;
}

export default {
  setup(ctx) {
    ctx.actions.register('ticket', ({ id, result }) => Promise.resolve(void tickets.set(id as string, result as Result)));
    ctx.actions.register('asked', () => Promise.resolve(asked.splice(0)));
    return Promise.resolve();
  },
  onWebhook: () => Promise.resolve(),
  onDetectExternalObjects({ urls, sourceContext }) {
    asked.push(...urls.map((url) => `${sourceContext.sourceKind} ${url.sanitizedCanonicalUrl}`));
    const detections = urls.flatMap((url) => {
      const [, objectType, externalId] = /^https:\/\/tracker\.example\/(\w+)\/(\w+)/.exec(url.sanitizedCanonicalUrl) ?? [];
      return objectType && externalId ? [{ urlIdentityHash: url.canonicalIdentityHash, providerKey: 'tracker', objectType, externalId, displayKey: `T-${externalId}` }] : [];
    });
    return Promise.resolve({ detections });
  },
  onResolveExternalObject: ({ externalId }) => Promise.resolve(look('resolve', externalId)),
  onRefreshExternalObjects: ({ objects }) => Promise.resolve({ results: objects.map(({ id, externalId }) => ({ objectId: id, result: look('refresh', externalId) })) }),
} satisfies Feature;
