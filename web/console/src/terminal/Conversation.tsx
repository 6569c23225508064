// A headless agent: what was said, or its whole transcript, and a box for the next prompt.
import type { Session } from '@berth/sdk';
import { MessagesSquare } from 'lucide-react';
import { useEffect, useState } from 'react';
import { berth } from '../lib/berth.ts';
import { useCan } from '../lib/me.ts';
import { useCall } from '../lib/query.ts';
import { Age } from '../ui/Age.tsx';
import { Button } from '../ui/Button.tsx';
import { Await, Note } from '../ui/Note.tsx';
import { toast } from '../ui/toast.tsx';
import { Composer } from './Composer.tsx';
import { Output } from './Piped.tsx';

const pageSize = 50, maxEntries = 1000;
const speakers: Record<string, string> = { user: 'You', assistant: 'Agent', mail: 'Mail' };

export function Conversation({ session }: { session: Session }) {
  const [raw, setRaw] = useState(false);
  const prompts = useCan()('agent.prompt') && session.status === 'running';
  async function prompt(text: string) {
    await berth.call('agent.prompt', { session: session.id, text });
    if (session.activity !== 'idle') toast('Queued. The agent gets it when it is next idle.');
  }
  const toggle = <Button title="The transcript has tool calls and stderr too" onClick={() => setRaw(!raw)}>{raw ? 'Conversation' : 'Transcript'}</Button>;
  return (
    <div className="term">
      {raw ? <Output session={session} /> : <Entries session={session} />}
      {prompts ? <Composer name="Prompt the agent" send={prompt}>{toggle}</Composer> : <div className="term-composer">{toggle}</div>}
    </div>
  );
}

/** Calls changed whenever a session has printed, which is the only sign of what an agent says within a turn. */
async function onOutput(session: string, changed: () => void, signal: AbortSignal): Promise<void> {
  for (let seen: number | undefined; ; changed()) {
    const [preview] = await berth.call('session.previews', { sessions: [{ session, seen }], lines: 1, wait: true }, { signal });
    if (!preview) return;
    seen = preview.offset;
  }
}

function Entries({ session }: { session: Session }) {
  const [limit, setLimit] = useState(pageSize);
  const history = useCall('agent.history', { session: session.id, limit }, (event) => event.sessionId === session.id);
  const { reload } = history;
  useEffect(() => {
    const life = new AbortController();
    onOutput(session.id, reload, life.signal).catch(() => {}); // events still bring each finished turn
    return () => life.abort();
  }, [session.id, session.run, reload]);

  return (
    <div className="term-talk" role="log" aria-label="Conversation" tabIndex={0}>
      <Await of={history} what="the conversation">
        {({ entries, nextBeforeSeq }) => entries.length === 0 ? (
          <Note icon={MessagesSquare} title="Nothing has been said yet"><p>Prompts, mail and the agent’s answers appear here.</p></Note>
        ) : (
          <div className="stack">
            {!!nextBeforeSeq && limit < maxEntries && <Button onClick={() => setLimit(Math.min(limit * 4, maxEntries))}>Show earlier</Button>}
            {entries.map((entry) => (
              <article key={entry.seq} data-role={entry.role}>
                <header className="row muted"><b>{speakers[entry.role] ?? entry.role}</b>{entry.time && <Age since={entry.time} />}</header>
                <p className="prose">{entry.text}</p>
              </article>
            ))}
          </div>
        )}
      </Await>
    </div>
  );
}
