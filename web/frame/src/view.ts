// What the console says of the frame's surroundings, in the form in which plugins get it.
import { Store } from '../../console/src/lib/store.ts';
import { callHost, connected, tellHost } from './bridge.ts';
import type { BoundsRequest, CloseReason, HostContext, HostLocation, View } from './protocol.ts';

type CloseHandler = (event: { reason: CloseReason }) => unknown;

/** Both are set before a plugin's module is loaded. */
export const hostContext = new Store({} as HostContext);
export const hostLocation = new Store({} as HostLocation);

/** Serves one round of closing, and returns the way to join it. */
function closeRound(method: string): (handler: CloseHandler) => () => void {
  const handlers = new Set<CloseHandler>();
  void connected.then((session) => session.handle(method, async (event: { reason: CloseReason }) => {
    await Promise.all([...handlers].map((handler) => Promise.resolve(event).then(handler).catch(console.error)));
  }));
  return (handler) => {
    handlers.add(handler);
    return () => void handlers.delete(handler);
  };
}

const overlay = {
  requestModalBounds: async (request: BoundsRequest) => void (await callHost('bounds', request)),
  closeLifecycle: { onBeforeClose: closeRound('beforeClose'), onClose: closeRound('close') },
};

/** Asks the console to close the launcher's overlay, if the frame is in one. */
export function dismiss(reason: CloseReason): void {
  if (hostContext.get().renderEnvironment) tellHost('dismiss', { reason });
}

const dark = matchMedia('(prefers-color-scheme: dark)');

function markDark() {
  const { dataset, classList } = document.documentElement;
  classList.toggle('dark', dataset.theme === 'dark' || (dataset.theme === 'system' && dark.matches));
}
dark.addEventListener('change', markDark);

/** What has not changed keeps its identity, since plugins' effects depend on it. */
function update<T>(store: Store<T>, value: T) {
  if (JSON.stringify(store.get()) !== JSON.stringify(value)) store.set(value);
}

export function show({ context, location, theme }: View): void {
  update(hostContext, { ...context, renderEnvironment: context.renderEnvironment && { ...context.renderEnvironment, ...overlay } });
  update(hostLocation, location);
  document.documentElement.dataset.theme = theme;
  markDark();
}
