// The views that manifest.json names.
import {
  useHostContext, useHostLocation, useHostNavigation, usePluginAction, usePluginData, usePluginStream, usePluginToast,
  type PluginBridgeError, type PluginPageProps, type PluginRenderCloseEvent,
} from '@paperclipai/plugin-sdk/ui';
import { useEffect, useState } from 'react';

export function Notes() {
  const { data, refresh } = usePluginData<string[]>('notes', { companyId: 'not for the frame to say' });
  const { events, connected } = usePluginStream<string>('added');
  useEffect(refresh, [events, connected, refresh]);
  return (
    <>
      <p>{connected ? 'Live' : 'Not live'}: {events.join(', ')}</p>
      {data && <ul aria-label={`${data.length} notes`}>{data.map((text, i) => <li key={i}>{text}</li>)}</ul>}
    </>
  );
}

export function Where({ context }: PluginPageProps) {
  const { pathname, search, state } = useHostLocation();
  return <output>{[context.companyPrefix, context.entityType, context.entityId, pathname + search, state].filter(Boolean).join(' ')}</output>;
}

export function Notebook({ context }: PluginPageProps) {
  const [text, setText] = useState('');
  const add = usePluginAction('add');
  const toast = usePluginToast();
  const save = () => add({ text }).then(
    () => toast({ title: `Added ${text}`, tone: 'success', action: { label: 'Show', href: '/notes/shown' } }),
    (error: PluginBridgeError) => toast({ title: error.code, body: error.message, tone: 'error' }),
  );
  return (
    <main className="p-4 space-y-3">
      <form className="flex gap-2" onSubmit={save}>
        <input aria-label="Note" value={text} onChange={(event) => setText(event.target.value)} />
        <button>Add</button>
      </form>
      <Notes />
      <Where context={context} />
      <p><a href="http://127.0.0.1:1/?notes=all">Elsewhere</a></p>
    </main>
  );
}

export function Shelf() {
  const { navigate } = useHostNavigation();
  const [asking, setAsking] = useState(false);
  return (
    <aside className="h-full border-r p-4 flex flex-col gap-2">
      <button onClick={() => navigate('/notes/old?page=2', { state: 'from-shelf' })}>Old notes</button>
      <button onClick={() => setAsking(true)}>New shelf</button>
      {asking && <div style={{ position: 'fixed', inset: 0, background: '#0008' }}><button onClick={() => setAsking(false)}>Cancel</button></div>}
    </aside>
  );
}

export function Entry() {
  return <a {...useHostNavigation().linkProps('/notes')} className="flex px-2 py-2 font-medium text-muted-foreground">Notes</a>;
}

/** It adds a note for each close event. */
export function Panel() {
  const { launcherId, bounds, closeLifecycle, requestModalBounds } = useHostContext().renderEnvironment!;
  const add = usePluginAction('add');
  useEffect(() => {
    const note = (round: string) => async ({ reason }: PluginRenderCloseEvent) => void (await add({ text: `${launcherId} ${round} ${reason}` }));
    const stops = [closeLifecycle!.onBeforeClose!(note('before')), closeLifecycle!.onClose!(note('after'))];
    return () => stops.forEach((stop) => stop());
  }, [add, closeLifecycle, launcherId]);
  return (
    <div className="p-4 flex gap-2 items-center">
      <output>{launcherId} is {bounds}</output>
      <button onClick={() => requestModalBounds!({ bounds: 'wide', width: 900, maxWidth: 800, height: 500 })}>Grow</button>
      <button onClick={() => closeLifecycle!.onBeforeClose!(() => new Promise(() => undefined))}>Hang</button>
    </div>
  );
}
