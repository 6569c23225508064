// What the tests of sessions share.
import { onTestFinished } from 'vitest';
import { type InboundStream, KernelSession, type KernelSessionOptions, type StreamLimitsConfig } from '../src/index.ts';

export interface Sides {
  host?: KernelSessionOptions;
  plugin?: KernelSessionOptions;
  limits?: Partial<StreamLimitsConfig>;
}

/** Joins two sessions by a MessageChannel, until the test is over. */
export function pair(sides: Sides = {}): { host: KernelSession; plugin: KernelSession; roundTrip: () => Promise<unknown> } {
  const { port1, port2 } = new MessageChannel();
  const host = new KernelSession(port1, { role: 'host', instanceId: 'h', ...sides.host }, sides.limits);
  const plugin = new KernelSession(port2, { role: 'plugin', instanceId: 'p', ...sides.plugin }, sides.limits);
  onTestFinished(() => [host, plugin].forEach((session) => session.dispose()));
  host.handle('echo', (params) => params);
  return { host, plugin, roundTrip: () => plugin.call('echo', null) };
}

export function deferred<T = void>(): { promise: Promise<T>; resolve: (value: T) => void } {
  let resolve!: (value: T) => void;
  return { promise: new Promise<T>((done) => (resolve = done)), resolve };
}

export const aborted = (signal: AbortSignal): Promise<unknown> =>
  new Promise((resolve) => (signal.aborted ? resolve(signal.reason) : signal.addEventListener('abort', () => resolve(signal.reason))));

export const nextStream = (session: KernelSession): Promise<InboundStream> =>
  new Promise((resolve) => session.onInboundStream((id) => resolve(session.getInboundStream(id) as InboundStream)));

export async function readAll(chunks: AsyncIterable<Uint8Array>): Promise<Buffer> {
  const all: Uint8Array[] = [];
  for await (const chunk of chunks) all.push(chunk);
  return Buffer.concat(all);
}

/** Returns whole numbers below a bound, the same ones for the same seed. */
export function seeded(seed: number): (below: number) => number {
  return (below) => Math.floor(((seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32) * below);
}
