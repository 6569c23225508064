// The frame around every page.
import { Compass, KeyRound, Unplug } from 'lucide-react';
import { Suspense } from 'react';
import { connection } from '../lib/berth.ts';
import { can, me, standingQuery } from '../lib/me.ts';
import { closeModal, modal } from '../lib/modal.ts';
import { href, useRoute } from '../lib/router.ts';
import { useStore } from '../lib/store.ts';
import { openPages } from '../pages.ts';
import { openLaunch } from '../pages/sessions/Launch.tsx';
import { PluginOverlay } from '../plugins/Overlay.tsx';
import { Button } from '../ui/Button.tsx';
import { Await, Note } from '../ui/Note.tsx';
import { Toasts } from '../ui/toast.tsx';
import { Boundary } from './Boundary.tsx';
import { Help } from './Help.tsx';
import { useKeys } from './keys.ts';
import { Nav } from './Nav.tsx';
import './shell.css';
import './theme.ts';

const openHelp = () => modal.set(<Help onClose={closeModal} />);
const actions = { n: () => can('session.run') && openLaunch(), '?': openHelp };

export function Shell() {
  return useStore(connection) === 'unauthorized' ? <SignedOut /> : <Console />;
}

function Console() {
  const route = useRoute();
  const [name = '', ...rest] = route;
  const known = useStore(me) !== undefined;
  const { error } = useStore(standingQuery);
  const page = openPages().find((one) => one.name === name);
  useKeys(actions);
  return (
    <div className="shell">
      <Nav current={page?.under ?? page?.name} onHelp={openHelp} />
      <main>
        <Away />
        <Boundary key={name} route={route}>
          <Suspense fallback={<div className="note loading">Loading…</div>}>
            {!known ? <Await of={{ error, reload: standingQuery.reload }} what="who you are">{() => null}</Await> : page ? <page.View route={rest} /> : (
              <Note icon={Compass} title="There is no such page"><a className="link" href={href()}>Go to the sessions</a></Note>
            )}
          </Suspense>
        </Boundary>
      </main>
      <PluginOverlay />
      {useStore(modal)}
      <Toasts />
    </div>
  );
}

function Away() {
  if (useStore(connection) === 'open') return null;
  return (
    <div className="away row" role="status">
      <Unplug />
      <span><b>Reconnecting…</b> Sessions keep running. If the daemon was stopped, <code>berth web</code> starts it.</span>
    </div>
  );
}

function SignedOut() {
  return (
    <main className="signed-out">
      <Note icon={KeyRound} tone="accent" title="You are signed out">
        <p>Run this where berth runs. It gives a link that signs you in, and works once.</p>
        <pre className="card">berth web</pre>
        <p>If you were invited, ask an admin of your company for a new link.</p>
        <Button onClick={() => location.reload()}>I have signed in</Button>
      </Note>
    </main>
  );
}
