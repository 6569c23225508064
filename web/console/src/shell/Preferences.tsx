// What belongs to this browser, rather than to the daemon.
import { Bell, BellOff, LogOut } from 'lucide-react';
import type { ReactNode } from 'react';
import { me } from '../lib/me.ts';
import { useStore } from '../lib/store.ts';
import { Button } from '../ui/Button.tsx';
import { notifications, setNotifications } from './announce.ts';
import { theme, themes } from './theme.ts';

const hints = {
  on: 'This browser tells you when a session needs you, while the console is open.',
  off: 'Off. The tab’s title still counts what needs you.',
  unasked: 'Hear when a session needs you, while the console is open.',
  denied: 'This browser blocks them. Allow them in its settings for this site.',
  unsupported: 'This browser has none for this page. They need HTTPS or localhost.',
};

async function signOut(): Promise<void> {
  const response = await fetch('/signout', { method: 'POST' });
  if (!response.ok && response.status !== 401) throw new Error(`Cannot sign out: the daemon answered ${response.status}.`);
  location.reload();
}

export function Preferences() {
  const chosen = useStore(theme);
  const state = useStore(notifications);
  const member = useStore(me)?.member;
  const back = member && member.principalId !== 'owner'
    ? `As ${member.name}, with the role ${member.membershipRole}. To come back after signing out, you need a new invite.`
    : 'To come back after signing out, run berth web.';
  return (
    <div className="card preferences">
      <Preference name="Theme" hint="Terminals follow it too.">
        <div className="segments" role="group" aria-label="Theme">
          {themes.map((one) => <button key={one} aria-pressed={one === chosen} onClick={() => theme.set(one)}>{one}</button>)}
        </div>
      </Preference>
      <Preference name="Notifications" hint={hints[state]}>
        <Button icon={state === 'on' ? BellOff : Bell} disabled={state === 'denied' || state === 'unsupported'}
          onClick={() => setNotifications(state !== 'on')}>{state === 'on' ? 'Turn off' : 'Turn on'}</Button>
      </Preference>
      <Preference name="Signed in" hint={back}>
        <Button icon={LogOut} onClick={signOut}>Sign out</Button>
      </Preference>
    </div>
  );
}

function Preference({ name, hint, children }: { name: string; hint: string; children: ReactNode }) {
  return (
    <div className="row">
      <div className="grow"><h2>{name}</h2><p className="muted">{hint}</p></div>
      {children}
    </div>
  );
}
