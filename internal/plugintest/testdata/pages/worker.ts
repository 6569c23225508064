// Keeps each company's notes in memory.
import { definePlugin, runWorker } from '@paperclipai/plugin-sdk';

const notes: { companyId: unknown; text: unknown }[] = [];

runWorker(definePlugin({
  async setup(ctx) {
    ctx.data.register('notes', async ({ companyId }) => notes.filter((note) => note.companyId === companyId).map((note) => note.text));
    ctx.actions.register('add', async ({ companyId, text }) => {
      if (!text) throw new Error('a note needs text');
      notes.push({ companyId, text });
      ctx.streams.open('added', String(companyId));
      ctx.streams.emit('added', text);
      if (text === 'last') ctx.streams.close('added');
    });
  },
  onDetectExternalObjects: async ({ urls }) => ({
    detections: urls.map((url) => ({ urlIdentityHash: url.canonicalIdentityHash, providerKey: 'notes', objectType: 'ticket', externalId: 'ticket 7' })),
  }),
  onResolveExternalObject: async () => ({ ok: true, snapshot: { statusLabel: `${notes.length} notes`, statusCategory: 'open', statusTone: 'info' } }),
}), import.meta.url);
