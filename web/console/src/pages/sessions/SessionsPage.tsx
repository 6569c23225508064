// The front page: what needs the user, and then every other session.
import type { Session } from '@berth/sdk';
import { CircleCheck, Plus, Rows3, Search, SearchX } from 'lucide-react';
import { Fragment, useDeferredValue, useState, type KeyboardEvent, type ReactNode } from 'react';
import { needs } from '../../lib/needs.ts';
import { useSessions } from '../../lib/sessions.ts';
import { Store, useStore } from '../../lib/store.ts';
import { Button } from '../../ui/Button.tsx';
import { Await, Note } from '../../ui/Note.tsx';
import { Page } from '../../ui/Page.tsx';
import { openLaunch } from './Launch.tsx';
import { Row, searchable } from './Row.tsx';
import { standing, type Group } from './status.ts';
import './sessions.css';

const groups: [Group, string][] = [['working', 'Working'], ['idle', 'Idle'], ['running', 'Running'], ['ended', 'Ended']];

/** The rows that a group shows at first, and gains with each click. */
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
  const settled = useDeferredValue(text);
  const actions = (
    <>
      <label className="search">
        <Search />
        <input type="search" aria-label="Search sessions" placeholder="Search" value={text} autoCapitalize="off" spellCheck={false}
          onChange={(event) => search.set(event.target.value)} onKeyDown={searchKey} />
      </label>
      <Button kind="primary" icon={Plus} aria-label="New session" onClick={openLaunch}><span className="wide-only">New session</span></Button>
    </>
  );
  return (
    <Page title="Sessions" actions={actions}>
      <Await of={useSessions()} what="the sessions">{(all) => <List all={all} text={settled} />}</Await>
    </Page>
  );
}

function List({ all, text }: { all: Session[]; text: string }) {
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
        <p>Start one here, or from a terminal with <code>berth run -d -- claude</code>.</p>
        <Button kind="primary" icon={Plus} onClick={openLaunch}>Start a session</Button>
      </Note>
    );
  }
  return (
    <div className="session-list">
      {waiting.length > 0 ? (
        <Section title="Needs you" count={waiting.length} urgent>
          <ul className="needs">{waiting.map((need) => <Fragment key={need.key}>{need.view}</Fragment>)}</ul>
        </Section>
      ) : terms.length === 0 && <p className="calm row muted"><CircleCheck />Nothing needs you.</p>}
      {groups.map(([group, title]) => <Rows key={group} title={title} members={found.filter((one) => standing(one).group === group)} />)}
    </div>
  );
}

function Rows({ title, members }: { title: string; members: Session[] }) {
  const [shown, setShown] = useState(rowsAtOnce);
  return members.length > 0 && (
    <Section title={title} count={members.length}>
      <ul className="card">{members.slice(0, shown).map((session) => <Row key={session.id} session={session} />)}</ul>
      {members.length > shown && <Button kind="quiet" onClick={() => setShown(shown + rowsAtOnce)}>Show more</Button>}
    </Section>
  );
}

function Section({ title, count, urgent, children }: { title: string; count: number; urgent?: boolean; children: ReactNode }) {
  return (
    <section aria-label={title}>
      <h2 className={urgent ? 'urgent' : undefined}>{title} <span>{count}</span></h2>
      {children}
    </section>
  );
}
