// Storage, secrets, reports and streams: an action for each method, which takes that method's parameters.
import type { PluginContext, ScopeKey } from '@paperclipai/plugin-sdk';
import type { Feature } from './probe.ts';

type First<F> = F extends (first: infer P, ...rest: never[]) => unknown ? P : never;

interface Span {
  name: string;
  attributes: Record<string, string | number>;
  status: { code: number; message?: string };
}

export default {
  setup(ctx: PluginContext) {
    const relay = <P>(method: string, call: (params: P) => unknown): void =>
      ctx.actions.register(method, (params) => Promise.resolve(call(params.with as P)));

    relay('state.get', (p: ScopeKey) => ctx.state.get(p));
    relay('state.set', (p: ScopeKey & { value: unknown }) => ctx.state.set(p, p.value));
    relay('state.delete', (p: ScopeKey) => ctx.state.delete(p));
    relay('entities.upsert', (p: First<typeof ctx.entities.upsert>) => ctx.entities.upsert(p));
    relay('entities.list', (p: First<typeof ctx.entities.list>) => ctx.entities.list(p));
    relay('secrets.resolve', (p: { secretRef: string; configPath?: string }) => ctx.secrets.resolve(p.secretRef, p));
    relay('activity.log', (p: First<typeof ctx.activity.log>) => ctx.activity.log(p));
    relay('metrics.write', (p: { name: string; value: number; tags?: Record<string, string> }) => ctx.metrics.write(p.name, p.value, p.tags));
    relay('telemetry.track', (p: { eventName: string; dimensions?: Record<string, string> }) => ctx.telemetry.track(p.eventName, p.dimensions));
    relay('span.record', (p: Span) => {
      const span = ctx.tracer.startSpan(p.name, p);
      span.setStatus(p.status);
      span.end();
    });
    relay('streams.open', (p: { channel: string; companyId: string }) => ctx.streams.open(p.channel, p.companyId));
    relay('streams.emit', (p: { channel: string; event: unknown }) => ctx.streams.emit(p.channel, p.event));
    relay('streams.close', (p: { channel: string }) => ctx.streams.close(p.channel));
    return Promise.resolve();
  },
} satisfies Feature;
