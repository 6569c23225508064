// Several live terminals at once.
import type { Session } from '@berth/sdk';
import { LayoutGrid, ListChecks, Maximize2 } from 'lucide-react';
import { useState } from 'react';
import { href } from '../../lib/router.ts';
import { label, useSessions } from '../../lib/sessions.ts';
import { useStore } from '../../lib/store.ts';
import { Terminal } from '../../terminal/Terminal.tsx';
import { Button } from '../../ui/Button.tsx';
import { Dialog } from '../../ui/Dialog.tsx';
import { Await, Note } from '../../ui/Note.tsx';
import { Page } from '../../ui/Page.tsx';
import { Reason } from '../session/Reason.tsx';
import '../session/session.css';
import { openLaunch } from '../sessions/Launch.tsx';
import { StatusBadge } from '../sessions/parts.tsx';
import { standing } from '../sessions/status.ts';
import { byUrgency, chosen, maxTiles, tilesOf, withIds } from './choice.ts';
import './grid.css';

export function GridPage() {
  const sessions = useSessions();
  const all = sessions.data ?? [];
  const ids = useStore(chosen);
  const [choosing, setChoosing] = useState(false);
  // No tile moves or goes while the user is in one, though answering it makes it less urgent.
  const [held, setHeld] = useState<string[]>();
  const tiles = tilesOf(all, held ?? ids);
  const own = withIds(all, ids).length > 0;
  const running = all.filter((session) => session.status === 'running').length;

  const actions = (
    <>
      {own && <Button kind="quiet" onClick={() => chosen.set([])}>Reset</Button>}
      <Button icon={ListChecks} disabled={all.length === 0} onClick={() => setChoosing(true)}>Choose</Button>
    </>
  );
  const beside = tiles.length > 0 && <span className="muted">{own ? `${tiles.length} chosen` : `${tiles.length} of ${running} running`}</span>;
  return (
    <Page full title="Grid" beside={beside} actions={actions}>
      <Await of={sessions} what="the sessions">
        {() => tiles.length === 0 ? (
          <Note icon={LayoutGrid} title="Nothing is running">
            <p>Running sessions appear here side by side, those that need you first.</p>
            <Button kind="primary" onClick={openLaunch}>Launch a session</Button>
          </Note>
        ) : (
          <div className="tiles" data-count={tiles.length} onFocus={() => setHeld(tiles.map(({ id }) => id))}
            onBlur={({ currentTarget }) => currentTarget.contains(document.activeElement) || setHeld(undefined)}>
            {tiles.map((session) => <Tile key={session.id} session={session} />)}
          </div>
        )}
      </Await>
      {choosing && <Chooser all={all} shown={tiles} onClose={() => setChoosing(false)} />}
    </Page>
  );
}

function Tile({ session }: { session: Session }) {
  const { group, tone, reason } = standing(session);
  return (
    <section className="tile card" aria-label={label(session)} data-needs={group === 'needs' || undefined} data-tone={tone}>
      <header className="row">
        <h2 className="clip">{label(session)}</h2>
        <StatusBadge session={session} />
        <span className="muted clip grow" title={reason}>{session.question ? '' : reason || session.branch}</span>
        <a className="button quiet" href={href('session', session.id)} aria-label={`Open ${label(session)}`}><Maximize2 /></a>
      </header>
      {session.question && <Reason session={session} />}
      <Terminal session={session} watch />
    </section>
  );
}

function Chooser({ all, shown, onClose }: { all: Session[]; shown: Session[]; onClose: () => void }) {
  const [order] = useState(() => byUrgency(all).map(({ id }) => id));
  function choose(form: FormData) {
    const ids = form.getAll('session') as string[];
    if (ids.length > maxTiles) throw new Error(`The grid has room for ${maxTiles} sessions. Clear ${ids.length - maxTiles} of them.`);
    chosen.set(ids);
  }
  return (
    <Dialog title="Sessions in the grid" action="Show" onSubmit={choose} onClose={onClose}>
      <div className="tile-choices">
        {withIds(all, order).map((session) => (
          <label key={session.id} className="row">
            <input type="checkbox" name="session" value={session.id} defaultChecked={shown.includes(session)} />
            <span className="clip grow">{label(session)}</span>
            <StatusBadge session={session} />
          </label>
        ))}
      </div>
    </Dialog>
  );
}
