// Emits events, and appends those that it gets to the state "seen". It stalls on one whose payload has stall, the first time.
import type { PluginEvent } from '@paperclipai/plugin-sdk';
import type { Feature } from './probe.ts';

const key = { scopeKind: 'instance', stateKey: 'seen' } as const;

export default {
  setup(ctx) {
    const seen = async (): Promise<PluginEvent[]> => ((await ctx.state.get(key)) ?? []) as PluginEvent[];
    const note = async (event: PluginEvent): Promise<void> => {
      const before = await seen();
      await ctx.state.set(key, [...before, event]);
      if ((event.payload as { stall?: boolean } | null)?.stall && before.at(-1)?.eventId !== event.eventId) await new Promise(() => {});
    };
    ctx.events.on('plugin.probe.tick', note);
    ctx.events.on('plugin.probe.*', () => Promise.resolve()); // a second match is no second delivery
    ctx.events.on('plugin.probe.work', { projectId: 'mine' }, note);
    for (const name of ['session.*', 'mail.sent', 'activity.logged']) ctx.events.on(name as 'activity.logged', note);

    ctx.actions.register('seen', seen);
    ctx.actions.register('events.emit', (params) => {
      const p = params.with as { name: string; companyId: string; payload: unknown };
      return ctx.events.emit(p.name, p.companyId, p.payload);
    });
    return Promise.resolve();
  },
} satisfies Feature;
