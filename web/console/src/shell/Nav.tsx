// The sidebar, which is a bar along the bottom of a phone.
import { Bell, Keyboard } from 'lucide-react';
import { needs } from '../lib/needs.ts';
import { href } from '../lib/router.ts';
import { useStore } from '../lib/store.ts';
import { openPages } from '../pages.ts';
import { DashboardLink, phone, PluginSidebar } from '../plugins/Sidebar.tsx';
import { Button } from '../ui/Button.tsx';
import { notifications, setNotifications } from './announce.ts';
import { CompanyPicker } from './CompanyPicker.tsx';

const maxWaiting = 12;

export function Nav({ current, onHelp }: { current?: string; onHelp: () => void }) {
  const waiting = useStore(needs);
  const unasked = useStore(notifications) === 'unasked';
  return (
    <aside className="sidebar">
      <a className="brand row" href={href()}><img src="/icon.svg" alt="" width={22} height={22} />berth</a>
      <nav aria-label="Pages">
        <CompanyPicker />
        {openPages().map(({ name, nav }) => nav && (
          <a key={name} href={href(name)} aria-current={name === current ? 'page' : undefined}>
            <nav.icon />
            <span className="grow">{nav.label}</span>
            {nav.Count && <nav.Count />}
          </a>
        ))}
        <DashboardLink />
      </nav>
      {!useStore(phone) && <PluginSidebar />}
      {waiting.length > 0 && (
        <nav className="waiting" aria-label="Waiting for you">
          <p>Waiting for you</p>
          {waiting.slice(0, maxWaiting).map((need) => (
            <a key={need.key} href={need.href} title={need.reason}><span className="clip">{need.title}</span></a>
          ))}
        </nav>
      )}
      <footer>
        {unasked && <Button kind="quiet" icon={Bell} onClick={() => setNotifications(true)}>Notify me</Button>}
        <Button kind="quiet" icon={Keyboard} onClick={onHelp}>Keyboard</Button>
      </footer>
    </aside>
  );
}
