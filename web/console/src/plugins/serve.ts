// The console's end of a frame's session. The plugin and the company come from the console's own record, never from the frame.
import { KernelError, type KernelSession, type RpcContext } from '@berth/sdk';
import type { HostMethods, Layout, RenderEnvironment, Toast, View } from '../../../frame/src/protocol.ts';
import { berth } from '../lib/berth.ts';
import { theme } from '../shell/theme.ts';
import { toast } from '../ui/toast.tsx';
import { followLink, resolveLink } from './links.tsx';
import { attach, list } from './lists.ts';
import { appLocation } from './location.ts';
import type { Owner } from './registry.ts';
import { shareStorage, stored } from './storage.ts';

/** One of a plugin's components, and what it is shown in. */
export interface Mount extends Owner, Partial<Pick<HostMethods, 'resize' | 'cover' | 'bounds' | 'dismiss'>> {
  exportName: string;
  props: object;
  layout: Layout;
  renderEnvironment?: RenderEnvironment;
}

export const folderOf = ({ plugin }: Owner): string => `/_plugins/${plugin.token}/`;

export function viewOf({ plugin, company, entity, renderEnvironment }: Mount): View {
  const { entityType = null, entityId = null, parentEntityId = null } = entity;
  return {
    context: {
      companyId: company.id, companyPrefix: company.issuePrefix, userId: plugin.userId, entityType, entityId, parentEntityId,
      projectId: entity.projectId ?? (entityType === 'project' ? entityId : null), renderEnvironment: renderEnvironment ?? null,
    },
    location: appLocation.get() ?? { pathname: `/${company.issuePrefix}`, search: '', hash: '' },
    theme: theme.get(),
  };
}

function text(name: string, value: unknown): string {
  if (typeof value !== 'string') throw new KernelError('invalid_argument', `${name} must be a string`);
  return value;
}

const tones = new Map([['success', 'good'], ['warn', 'attention'], ['error', 'bad']] as const);

/** A toast names its plugin, so that it cannot pass for the console's. */
function showToast(owner: Owner, { title, body, tone, ttlMs, action, id, dedupeKey = id }: Toast) {
  const words = [text('title', title), body && text('body', body)].filter(Boolean).join(' — ').slice(0, 500);
  const link = action && { label: text('label', action.label).slice(0, 40), to: text('href', action.href) };
  if (link) resolveLink(owner, link.to);
  toast(`${owner.plugin.displayName}: ${words}`, tones.get(tone as 'warn') ?? 'info', {
    key: dedupeKey && `${owner.plugin.id}:${text('dedupeKey', dedupeKey)}`,
    ms: Math.min(Math.max(Number(ttlMs) || (tone === 'error' ? 10_000 : 5000), 1500), 60_000),
    action: link && { label: link.label, run: () => followLink(owner, link) },
  });
}

type Handlers = { [M in keyof HostMethods]: (params: Parameters<HostMethods[M]>[0], context: RpcContext) => unknown };

/** Serves a frame until its session ends. `now` gives the mount as it is at the time of a call. */
export function serveFrame(session: KernelSession, now: () => Mount): void {
  const scope = { plugin: now().plugin.id, company: now().company.id };
  const storage = shareStorage(now(), (change) => session.emitEvent('storage', change));
  session.scope.add(storage);

  const worker = (method: 'plugin.data' | 'plugin.action'): Handlers['data'] => ({ key, params }, { signal }) =>
    berth.call(method, { ...scope, key, params: { ...params }, renderEnvironment: now().renderEnvironment }, { signal });

  const read = (channel: string, signal: AbortSignal, after?: number, wait?: boolean) => berth.call('plugin.stream', { ...scope, channel, after, wait }, { signal });
  /** The cursor of the plugin's streams when this frame last began an action. */
  let acted: number | undefined;

  const handlers: Handlers = {
    setup() {
      const { exportName, props, layout } = now();
      const kept = { localStorage: stored(now(), 'localStorage'), sessionStorage: stored(now(), 'sessionStorage') };
      return { module: `${folderOf(now())}index.js`, exportName, props, layout, view: viewOf(now()), storage: kept };
    },
    data: worker('plugin.data'),
    async action(params, context) {
      acted = (await read('-', context.signal)).cursor; // all of a plugin's channels share their cursors
      return worker('plugin.action')(params, context);
    },
    async stream({ id, channel }, { signal }) {
      // A view may learn of a channel from the action that opens it, and must not miss what came meanwhile.
      const past = await read(channel, signal, acted);
      let cursor = past.events.findLast((one) => one.type === 'open')?.cursor ?? past.cursor;
      session.emitEvent('stream', { id, events: [] });
      for (let closed = false; !closed; ) {
        const page = await read(channel, signal, cursor, true);
        cursor = page.cursor;
        session.emitEvent('stream', { id, events: page.events.filter((one) => one.type === 'message').map((one) => one.event ?? null) });
        closed = page.events.at(-1)?.type === 'close';
      }
    },
    'host.list': (request, { signal }) => list(now(), request, signal),
    attach: (upload, { signal }) => attach(now(), upload, signal),
    toast: (params) => showToast(now(), params),
    navigate({ to, replace, state, newTab }) {
      // A page may redirect. A view that is merely in sight must not take the user away unasked.
      if (now().layout !== 'fill' && !navigator.userActivation.isActive) throw new KernelError('forbidden', 'this view may navigate only after a click');
      followLink(now(), { to: text('to', to), replace, state, newTab });
    },
    store({ area, key, value }) {
      if (area !== 'localStorage' && area !== 'sessionStorage') throw new KernelError('invalid_argument', 'area must be localStorage or sessionStorage');
      storage.write({ area, key: key === null ? null : text('key', key), value: value === null ? null : text('value', value) });
    },
    resize: (size) => now().resize?.(size),
    cover: (params) => now().cover?.(params),
    bounds: (request) => now().bounds?.(request),
    dismiss: (params) => now().dismiss?.(params),
  };
  for (const [method, handler] of Object.entries(handlers)) session.handle(method, (params: never, context) => handler(params, context));
}
