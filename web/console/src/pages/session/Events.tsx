// A session's events, newest first, as they happen.
import type { Event, Session } from '@berth/sdk';
import { History } from 'lucide-react';
import { memo, useEffect, useState } from 'react';
import { berth } from '../../lib/berth.ts';
import { useCall } from '../../lib/query.ts';
import { joinWords } from '../../lib/words.ts';
import { Await, Note } from '../../ui/Note.tsx';

const limit = 500;

/** The fields that say the most, of whatever kind of event has them. */
const telling = ['argv', 'status', 'activity', 'activityReason', 'state', 'branch', 'how', 'into', 'host', 'subject'];

function summary({ type, data }: Event): string {
  const fields = (data ?? {}) as Record<string, unknown>;
  if (type === 'session.resized') return `${Number(fields.cols)}×${Number(fields.rows)}`;
  if (type === 'session.started') return joinWords((data as Session).command);
  const { exitCode, signal, from, to } = fields;
  const route = type.startsWith('mail.') && typeof from === 'string' && typeof to === 'string' && `${from} → ${to}`;
  return [route, ...telling.map((key) => fields[key]), typeof exitCode === 'number' && `exit ${exitCode}`, signal]
    .map((value) => (Array.isArray(value) ? joinWords(value.map(String)) : value))
    .filter((value) => typeof value === 'string' && value !== '' && value !== 'unknown')
    .join(' · ');
}

export function Events({ session }: { session: Session }) {
  const [processes, setProcesses] = useState(false);
  const recent = useCall('events.recent', { session: session.id, limit, exclude: processes ? [] : ['process.'] });
  const { reload } = recent;
  useEffect(() => {
    const following = berth.follow(reload, { session: session.id, exclude: processes ? [] : ['process.'] });
    following.ready.then(reload, () => {});
    return () => following.stop();
  }, [session.id, processes, reload]);

  return (
    <div className="stack">
      <label className="row muted">
        <input type="checkbox" checked={processes} onChange={(event) => setProcesses(event.target.checked)} />Include processes
      </label>
      <Await of={recent} what="the events">
        {({ events }) => events.length === 0 ? <Note icon={History} title="No events"><p>The log keeps only its newest.</p></Note> : (
          <div className="card session-events">
            {events.toReversed().map((event) => <Row key={event.cursor} event={event} />)}
            {events.length === limit && <p className="muted">These are the newest {limit}; <code>berth events</code> has the rest.</p>}
          </div>
        )}
      </Await>
    </div>
  );
}

const Row = memo(function Row({ event }: { event: Event }) {
  const [open, setOpen] = useState(false);
  const time = new Date(event.time);
  return (
    <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary className="row" data-item>
        <time className="mono muted" dateTime={event.time} title={time.toLocaleString()}>{time.toTimeString().slice(0, 8)}</time>
        <b>{event.type}</b>
        <span className="mono muted clip">{summary(event)}</span>
      </summary>
      {open && <pre className="prose">{JSON.stringify(event.data, null, 2)}</pre>}
    </details>
  );
}, (before, now) => before.event.cursor === now.event.cursor);
