// A piped session: its output, with stderr in red, and a box for its stdin.
import type { Session } from '@berth/sdk';
import { useEffect, useRef, useState } from 'react';
import { berth } from '../lib/berth.ts';
import { useCan } from '../lib/me.ts';
import { label } from '../lib/sessions.ts';
import { Button } from '../ui/Button.tsx';
import { Composer } from './Composer.tsx';
import { Display } from './display.ts';
import type { Feed } from './feed.ts';
import { FeedNotice } from './FeedNotice.tsx';
import { tail } from './tail.ts';

export function Piped({ session }: { session: Session }) {
  const can = useCan();
  const target = { session: session.id };
  return (
    <div className="term">
      <Output session={session} />
      {session.status === 'running' && can('session.type') && (
        <Composer name="A line for stdin" send={(text) => berth.call('session.type', { ...target, text, enter: true })}>
          <Button title="Close stdin" onClick={() => berth.call('session.type', { ...target, eof: true })}>End input</Button>
          <Button title="Send SIGINT" onClick={() => berth.call('session.signal', { ...target, signal: 'INT', group: true })}>Interrupt</Button>
        </Composer>
      )}
    </div>
  );
}

export function Output({ session }: { session: Session }) {
  const box = useRef<HTMLDivElement>(null);
  const [feed, setFeed] = useState<Feed>();
  useEffect(() => {
    const life = new AbortController();
    if (box.current) setFeed(tail(new Display(box.current, life.signal), session.id, life.signal));
    return () => life.abort();
  }, [session.id, session.run]);
  return (
    <>
      <div ref={box} className="term-box" role="group" tabIndex={-1} aria-label={`Output of ${label(session)}`} />
      {feed && <FeedNotice feed={feed} />}
    </>
  );
}
