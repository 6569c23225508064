// The frame's one connection: a KernelSession to the console, on a port that the console hands over.
import { KernelSession } from '@berth/sdk';
import { greeting, type HostMethods, type StorageChange, type StreamBatch, type View } from './protocol.ts';

interface HostEvents {
  view: View;
  storage: StorageChange;
  stream: StreamBatch;
  /** The name of a capability that the plugin has lost. */
  revoked: string;
}

const events = new EventTarget();

export const connected = new Promise<KernelSession>((resolve) => {
  addEventListener('message', function accept({ source, data, ports: [port] }) {
    if (source !== parent || data !== greeting || !port) return;
    removeEventListener('message', accept);
    const session = new KernelSession(port, { role: 'plugin', nonce: window.name, handshakeTimeoutMs: 60_000 });
    session.onEvent(({ event, payload }) => events.dispatchEvent(new CustomEvent(event, { detail: payload })));
    session.onCapabilityRevoked((name) => events.dispatchEvent(new CustomEvent('revoked', { detail: name })));
    resolve(session);
  });
  parent.postMessage(greeting, location.origin);
});

/** Calls the console. It serves what protocol.ts lists, for this frame's plugin and company only. */
export async function callHost<M extends keyof HostMethods>(
  method: M, params: Parameters<HostMethods[M]>[0], signal?: AbortSignal,
): Promise<ReturnType<HostMethods[M]>> {
  return (await connected).call(method, params, { signal }) as Promise<ReturnType<HostMethods[M]>>;
}

/** Calls the console for an effect. A refusal is logged. */
export function tellHost<M extends keyof HostMethods>(method: M, params: Parameters<HostMethods[M]>[0]): void {
  callHost(method, params).catch((error: unknown) => console.warn(error));
}

/** Listens for one of the console's events, until the returned function is called. */
export function onHost<K extends keyof HostEvents>(name: K, listener: (payload: HostEvents[K]) => void): () => void {
  const hear = (event: Event) => listener((event as CustomEvent<HostEvents[K]>).detail);
  events.addEventListener(name, hear);
  return () => events.removeEventListener(name, hear);
}
