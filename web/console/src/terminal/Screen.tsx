// A terminal session, to look at and type into.
import type { Session } from '@berth/sdk';
import { useEffect, useEffectEvent, useRef, useState } from 'react';
import { label } from '../lib/sessions.ts';
import { useStore } from '../lib/store.ts';
import { Display } from './display.ts';
import { FeedNotice } from './FeedNotice.tsx';
import { PhoneKeys } from './PhoneKeys.tsx';
import { Viewer } from './viewer.ts';

export function Screen({ session, watch, readOnly }: { session: Session; watch: boolean; readOnly: boolean }) {
  const box = useRef<HTMLDivElement>(null);
  const [viewer, setViewer] = useState<Viewer>();

  const open = useEffectEvent((element: HTMLElement, signal: AbortSignal) => {
    const display = new Display(element, signal);
    const viewer = new Viewer(display, session, !watch, signal, readOnly);
    const keyboard = display.term.textarea;
    // A phone's keyboard would cover half of what the user came to read.
    if (!watch && !matchMedia('(pointer: coarse)').matches) display.term.focus();
    keyboard?.addEventListener('focus', () => viewer.drive(true));
    keyboard?.addEventListener('blur', () => watch && document.activeElement !== keyboard && viewer.drive(false));
    element.addEventListener('click', () => viewer.drive(true), { signal });
    setViewer(viewer);
  });
  useEffect(() => {
    const life = new AbortController();
    if (box.current) open(box.current, life.signal);
    return () => life.abort();
  }, []);
  useEffect(() => viewer?.update(session), [viewer, session]);

  return (
    <div className="term">
      <div ref={box} className="term-box" role="group" tabIndex={0}
        aria-label={`Terminal of ${label(session)}. Enter goes in, and Control-backslash comes out.`}
        onKeyDown={(event) => {
          if (event.key !== 'Enter' || event.target !== event.currentTarget) return;
          event.preventDefault();
          viewer?.display.term.focus();
        }} />
      {viewer && <FeedNotice feed={viewer.feed} />}
      {session.status === 'running' && <>
        <div className="term-hint muted">{viewer && <Hint viewer={viewer} />}</div>
        {!readOnly && <PhoneKeys viewer={viewer} />}
      </>}
    </div>
  );
}

function Hint({ viewer }: { viewer: Viewer }) {
  const driving = useStore(viewer.driving);
  if (viewer.readOnly) return <span>You can watch this terminal, but not type in it.</span>;
  if (!driving) return <span>Shown at another viewer’s size. Click or type to fit it here.</span>;
  return <><span><kbd>Ctrl-\</kbd> leave</span><span><kbd>Ctrl-Shift-C</kbd> copy</span><span><kbd>Ctrl-Shift-V</kbd> paste</span></>;
}
