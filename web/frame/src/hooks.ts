// The hooks of Paperclip's SDK.
import { KernelError } from '@berth/sdk';
import { useCallback, useEffect, useMemo, useRef, useState, type MouseEvent } from 'react';
import { explain } from '../../console/src/lib/errors.ts';
import { useStore } from '../../console/src/lib/store.ts';
import { callHost, onHost, tellHost } from './bridge.ts';
import { appRoute, limits, withPrefix, type Toast } from './protocol.ts';
import { hostContext, hostLocation } from './view.ts';

const codes: Record<string, string> = {
  plugin_error: 'WORKER_ERROR', unavailable: 'WORKER_UNAVAILABLE', forbidden: 'CAPABILITY_DENIED', deadline_exceeded: 'TIMEOUT',
};

/** The JSON-RPC code of a call that left its company. */
const scopeDenied = -32005;

/** The SDK's PluginBridgeError. */
class BridgeError extends Error {
  readonly code: string;
  readonly details?: unknown;

  constructor(thrown: unknown) {
    super(explain(thrown));
    const { wireCode = '', details } = thrown instanceof KernelError ? thrown : {};
    const failure = details as { code?: number; data?: unknown } | undefined;
    this.code = failure?.code === scopeDenied ? 'INVOCATION_SCOPE_DENIED' : (codes[wireCode] ?? 'UNKNOWN');
    this.details = failure?.data;
  }
}

export const useHostContext = () => useStore(hostContext);
export const useHostLocation = () => useStore(hostLocation);

/** A refresh keeps the last answer on show. Other parameters do not. */
export function usePluginData<T = unknown>(key: string, params?: object) {
  const question = JSON.stringify({ key, params });
  const [round, setRound] = useState(0);
  const [answer, setAnswer] = useState<{ question: string; round: number; data: T | null; error: BridgeError | null }>();
  const refresh = useCallback(() => setRound((last) => last + 1), []);
  useEffect(() => onHost('revoked', refresh), [refresh]);
  useEffect(() => {
    const life = new AbortController();
    const settle = (data: unknown, error: BridgeError | null) => life.signal.aborted || setAnswer({ question, round, data: data as T, error });
    callHost('data', JSON.parse(question) as { key: string }, life.signal).then(
      (data) => settle(data ?? null, null),
      (thrown: unknown) => settle(null, new BridgeError(thrown)),
    );
    return () => life.abort();
  }, [question, round]);
  return useMemo(() => {
    const current = answer?.question === question ? answer : undefined;
    const loading = current?.round !== round;
    return { data: current?.data ?? null, loading, error: loading ? null : current.error, refresh };
  }, [answer, question, round, refresh]);
}

export function usePluginAction(key: string) {
  return useCallback(
    (params?: object) => callHost('action', { key, params }).catch((thrown: unknown) => Promise.reject(new BridgeError(thrown))),
    [key],
  );
}

let lastId = 0;

/** The stream is always that of the frame's company, so the SDK's second parameter is not needed. */
export function usePluginStream<T = unknown>(channel: string) {
  const fresh = useMemo(() => ({ channel, events: [] as T[], connecting: channel !== '', connected: false, error: null as Error | null }), [channel]);
  const [state, setState] = useState(fresh);
  const stop = useRef<() => void>(undefined);
  useEffect(() => {
    if (!channel) return;
    const id = ++lastId;
    const life = new AbortController();
    let now = fresh;
    const change = (next: Partial<typeof fresh>) => life.signal.aborted || setState((now = { ...now, connecting: false, ...next }));
    const unlisten = onHost('stream', (batch) => {
      if (batch.id === id) change({ connected: true, events: [...now.events, ...(batch.events as T[])].slice(-limits.streamEvents) });
    });
    const end = (error: Error | null = null) => {
      change({ connected: false, error });
      life.abort();
      unlisten();
    };
    callHost('stream', { id, channel }, life.signal).then(() => end(), (thrown: unknown) => end(new BridgeError(thrown)));
    return (stop.current = () => end());
  }, [channel, fresh]);
  const close = useCallback(() => stop.current?.(), []);
  const shown = state.channel === channel ? state : fresh;
  return useMemo(() => ({ ...shown, lastEvent: shown.events.at(-1) ?? null, close }), [shown, close]);
}

function toast(input: Toast): string {
  tellHost('toast', input);
  return input.id ?? `toast-${++lastId}`;
}

export const usePluginToast = () => toast;

interface LinkOptions {
  replace?: boolean;
  state?: unknown;
  target?: string;
  rel?: string;
}

const resolveHref = (to: string) => withPrefix(to, hostContext.get().companyPrefix);
const navigate = (to: string, { replace, state }: LinkOptions = {}) => tellHost('navigate', { to, replace, state });

function linkProps(to: string, options: LinkOptions = {}) {
  const { target, rel } = options;
  const path = resolveHref(to);
  function onClick(event: MouseEvent) {
    // The listener in browser.ts opens the new tab.
    if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey || (target ?? '_self') !== '_self') return;
    event.preventDefault();
    navigate(to, options);
  }
  return { href: /^\/(?![/#])/.test(path) ? `/${appRoute}${path}` : path, target, rel, onClick };
}

const navigation = { resolveHref, navigate, linkProps };

export const useHostNavigation = () => navigation;
