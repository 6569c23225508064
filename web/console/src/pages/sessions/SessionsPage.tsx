// The front page: what needs the user, and then every other session.
import type { Session } from '@berth/sdk';
import { CircleCheck, Plus, Rows3, Search, SearchX } from 'lucide-react';
import { Fragment, useState, type KeyboardEvent, type ReactNode } from 'react';
import { useCan } from '../../lib/me.ts';
import { needs } from '../../lib/needs.ts';
import { useSessions } from '../../lib/sessions.ts';
import { Store, useStore } from '../../lib/store.ts';
import { Button } from '../../ui/Button.tsx';
import { Await, Note } from '../../ui/Note.tsx';
import { Page } from '../../ui/Page.tsx';
import { openLaunch } from './Launch.tsx';
import { OfflineNodes } from './Nodes.tsx';
import { Row, searchable } from './Row.tsx';
import { standing, type Group } from './status.ts';
import './sessions.css';

const groups: [Group, string][] = [['working', 'Working'], ['idle', 'Idle'], ['running', 'Running'], ['offline', 'Offline'], ['ended', 'Ended']];

/** The rows that a section shows at first, and gains with each click. */
const rowsAtOnce = 200;

/** It outlasts a visit to a session. */
const search = new Store('');

function searchKey(event: KeyboardEvent<HTMLInputElement>) {
  if (event.key === 'Enter') document.querySelector<HTMLElement>('main [data-item]')?.click();
  if (event.key !== 'Escape') return;
  search.set('');
  event.currentTarget.blur();
}

export function SessionsPage() {
  const text = useStore(search);
  const launches = useCan()('session.run');
  const actions = (
    <>
      <label className="search">
        <Search />
        <input type="search" aria-label="Search sessions" placeholder="Search" value={text} autoCapitalize="off" spellCheck={false}
          onChange={(event) => search.set(event.target.value)} onKeyDown={searchKey} />
      </label>
      {launches && (
        <Button kind="primary" icon={Plus} aria-label="New session" onClick={openLaunch}><span className="wide-only">New session</span></Button>
      )}
    </>
  );
  return (
    <Page title="Sessions" actions={actions}>
      <OfflineNodes />
      <Await of={useSessions()} what="the sessions">{(all) => <List all={all} text={text} launches={launches} />}</Await>
    </Page>
  );
}

function List({ all, text, launches }: { all: Session[]; text: string; launches: boolean }) {
  const terms = text.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = (words: string) => terms.every((term) => words.toLowerCase().includes(term));
  const waiting = useStore(needs).filter((need) => matches(need.words));
  const found = all.filter((session) => matches(searchable(session))).reverse();

  if (waiting.length + found.length === 0) {
    return terms.length > 0 ? (
      <Note icon={SearchX} title="No session matches">
        <p>A search looks at names, states, reasons, commands, folders, branches and sandboxes.</p>
        <Button onClick={() => search.set('')}>Clear the search</Button>
      </Note>
    ) : (
      <Note icon={Rows3} title="No sessions yet">
        {launches ? <>
          <p>Start one here, or from a terminal with <code>berth run -d -- claude</code>.</p>
          <Button kind="primary" icon={Plus} onClick={openLaunch}>Start a session</Button>
        </> : <p>The sessions of your company’s agents appear here.</p>}
      </Note>
    );
  }
  return (
    <div className="session-list">
      {waiting.length > 0 ? (
        <Section title="Needs you" urgent items={waiting.map((need) => <Fragment key={need.key}>{need.view}</Fragment>)} />
      ) : terms.length === 0 && <p className="calm row muted"><CircleCheck />Nothing needs you.</p>}
      {groups.map(([group, title]) => (
        <Section key={group} title={title}
          items={found.filter((one) => standing(one).group === group).map((one) => <Row key={one.id} session={one} />)} />
      ))}
    </div>
  );
}

function Section({ title, items, urgent }: { title: string; items: ReactNode[]; urgent?: boolean }) {
  const [shown, setShown] = useState(rowsAtOnce);
  return items.length > 0 && (
    <section aria-label={title}>
      <h2 className={urgent ? 'urgent' : undefined}>{title} <span>{items.length}</span></h2>
      <ul className={urgent ? 'needs' : 'card'}>{items.slice(0, shown)}</ul>
      {items.length > shown && <Button kind="quiet" onClick={() => setShown(shown + rowsAtOnce)}>Show more</Button>}
    </section>
  );
}
