import { Unplug } from 'lucide-react';
import { useStore } from '../lib/store.ts';
import { Button } from '../ui/Button.tsx';
import type { Feed } from './feed.ts';

/** Lies over a terminal while what it shows is not current. */
export function FeedNotice({ feed }: { feed: Feed }) {
  const state = useStore(feed.state);
  if (state.is !== 'away' && state.is !== 'failed') return null;
  return (
    <div className="term-notice card row" role="status">
      <Unplug />
      <span>{state.is === 'failed' ? state.why : 'Disconnected. Nothing you type is sent until it is back.'}</span>
      {state.is === 'failed' && <Button onClick={feed.restart}>Try again</Button>}
    </div>
  );
}
