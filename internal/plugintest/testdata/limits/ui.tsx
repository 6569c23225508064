// The views that manifest.json names.
import { useHostContext, usePluginAction, usePluginStream, usePluginToast } from '@paperclipai/plugin-sdk/ui';
import { useEffect, useState } from 'react';

/** It has one stream open, and hands its other hooks to the test as the global `hooks`. */
export function Probe() {
  const { events, connected } = usePluginStream<number>('numbers');
  const hooks = { measure: usePluginAction('measure'), hold: usePluginAction('hold'), toast: usePluginToast() };
  useEffect(() => void Object.assign(globalThis, { hooks }));
  return connected && <output>{events.length} events, {events[0]} to {events.at(-1)}</output>;
}

/** Its close handlers never finish. It shows the round that it is in. */
export function Stuck() {
  const { closeLifecycle } = useHostContext().renderEnvironment!;
  const [round, setRound] = useState('');
  useEffect(() => {
    const hang = (name: string) => () => new Promise<void>(() => setRound(name));
    const stops = [closeLifecycle!.onBeforeClose!(hang('before')), closeLifecycle!.onClose!(hang('after'))];
    setRound('open');
    return () => stops.forEach((stop) => stop());
  }, [closeLifecycle]);
  return <output>{round}</output>;
}
