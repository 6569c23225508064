// What the console and a plugin's frame say to each other. Both import this.

/** A frame posts this to the console, which posts it back with a port. */
export const greeting = 'berth.frame';

/** Paperclip's paths are shown in the console after this. */
export const appRoute = '#/app';

export const limits = {
  /** Characters of keys and values in each of a plugin's two storages. */
  storage: 128 << 10,
  /** Events that usePluginStream keeps. */
  streamEvents: 10_000,
  /** Calls in progress and open streams, for each frame. */
  calls: 64,
  /** Bytes in one message from a frame. */
  message: 8 << 20,
  /** Bytes in a file that a frame attaches to an issue. */
  upload: 5 << 20,
  /** How long each round of close handlers may take. */
  closeMs: 3000,
};

/** `fill` takes the room that it is given, as does `side` beside a page. `block` is as high as its content, and `inline` also as wide. */
export type Layout = 'fill' | 'side' | 'block' | 'inline';

export interface RenderEnvironment {
  environment: string | null;
  launcherId: string | null;
  bounds: string | null;
}

export interface HostContext {
  companyId: string;
  companyPrefix: string;
  projectId: string | null;
  entityId: string | null;
  entityType: string | null;
  parentEntityId: string | null;
  userId: string;
  renderEnvironment: RenderEnvironment | null;
}

export interface HostLocation {
  pathname: string;
  search: string;
  hash: string;
  state?: unknown;
}

/** What may change while a frame is shown. The console sends it as the event `view`. */
export interface View {
  context: HostContext;
  location: HostLocation;
  theme: 'system' | 'light' | 'dark';
}

export type Area = 'localStorage' | 'sessionStorage';

/** A null value removes the key, and a null key all of them. The plugin's other frames get it as the event `storage`. */
export interface StorageChange {
  area: Area;
  key: string | null;
  value: string | null;
}

export interface Setup {
  module: string;
  exportName: string;
  /** The component's props, besides `context`. */
  props: object;
  layout: Layout;
  view: View;
  storage: Record<Area, [string, string][]>;
}

export interface Toast {
  id?: string;
  dedupeKey?: string;
  title: string;
  body?: string;
  tone?: 'info' | 'success' | 'warn' | 'error';
  ttlMs?: number;
  action?: { label: string; href: string };
}

export type BoundsRequest = { bounds: string } & Partial<Record<'width' | 'height' | `${'min' | 'max'}${'Width' | 'Height'}`, number>>;

export type CloseReason = 'escapeKey' | 'backdrop' | 'hostNavigation' | 'programmatic';

/** The event `stream`. One without events says that the stream is open. */
export interface StreamBatch {
  id: number;
  events: unknown[];
}

export interface Destination {
  to: string;
  replace?: boolean;
  state?: unknown;
  newTab?: boolean;
}

/** What `host.list` can list, and the capability that each takes. */
export const listCapabilities = { issues: 'issues.read', agents: 'agents.read', projects: 'projects.read', members: 'access.members.read' };

export interface ListRequest {
  kind: keyof typeof listCapabilities;
  /** It can only be the frame's own. */
  companyId?: string | null;
  filter?: object;
}

/** A record with Paperclip's field names. */
export type Listed = { id: string } & Record<string, unknown>;

export type Upload = Record<'companyId' | 'issueId' | 'name' | 'type' | 'base64', string>;

/** All that the console serves. A frame serves `beforeClose` and `close`, which take a reason. */
export interface HostMethods {
  setup: (params: object) => Setup;
  data: (params: { key: string; params?: object }) => unknown;
  action: (params: { key: string; params?: object }) => unknown;
  /** Sends a channel's events until the call is cancelled or the worker closes the channel. */
  stream: (params: { id: number; channel: string }) => void;
  'host.list': (params: ListRequest) => Listed[];
  /** Attaches a file to one of the plugin's own issues. */
  attach: (params: Upload) => object;
  toast: (params: Toast) => void;
  navigate: (params: Destination) => void;
  store: (params: StorageChange) => void;
  resize: (params: { width: number; height: number }) => void;
  /** Says whether a route's sidebar shows a dialog, for which it is given the room of its page too. */
  cover: (params: { on: boolean }) => void;
  /** These two are served only in a launcher's overlay. */
  bounds: (params: BoundsRequest) => void;
  dismiss: (params: { reason: CloseReason }) => void;
}

/** Puts a company's prefix before one of Paperclip's paths, unless it is there. Anything else stays as it is. */
export function withPrefix(to: string, prefix: string): string {
  if (!/^\/(?![/#])/.test(to)) return to;
  return to.split(/[/?#]/)[1]?.toUpperCase() === prefix.toUpperCase() ? to : `/${prefix}${to}`;
}

/** Applies a change, or throws and changes nothing if the result would be over the limit. */
export function applyChange(items: Map<string, string>, { key, value }: StorageChange): void {
  if (key === null) return items.clear();
  if (value === null) return void items.delete(key);
  let size = key.length + value.length;
  for (const [other, text] of items) if (other !== key) size += other.length + text.length;
  if (size > limits.storage) throw new DOMException(`a plugin may store ${limits.storage} characters`, 'QuotaExceededError');
  items.set(key, value);
}
