// Plugins' part of the navigation.
import { LayoutDashboard, Puzzle } from 'lucide-react';
import { appRoute } from '../../../frame/src/protocol.ts';
import { Store, useStore } from '../lib/store.ts';
import { appHref, appLocation } from './location.ts';
import { pathOf } from './paths.ts';
import { usePluginCompany, useSlots } from './registry.ts';
import { PluginLaunchers, PluginSlots } from './Slots.tsx';

const narrow = matchMedia('(max-width: 720px)');
/** A phone has no sidebar, so its dashboard shows what would be there. */
export const phone = new Store(narrow.matches);
narrow.addEventListener('change', () => phone.set(narrow.matches));

function useLink() {
  const here = `${appRoute}${useStore(appLocation)?.pathname ?? ''}/`;
  return (href: string) => ({ 'href': href, 'aria-current': here.startsWith(`${href}/`) ? ('page' as const) : undefined });
}

export function DashboardLink() {
  const current = usePluginCompany();
  const link = useLink();
  return current && <a {...link(appHref(current.issuePrefix, 'dashboard'))}><LayoutDashboard /><span className="grow">Dashboard</span></a>;
}

/** A plugin that has a page and no sidebar entry gets a plain link. */
export function PluginSidebar() {
  const link = useLink();
  const pages = useSlots('page').filter(({ plugin }) => !plugin.slots.some((slot) => slot.type === 'sidebar'));
  return usePluginCompany() && (
    <nav className="plugin-sidebar" aria-label="From plugins">
      {pages.map((one) => (
        <a key={one.key} {...link(appHref(one.company.issuePrefix, ...pathOf(one)))}><Puzzle /><span className="clip">{one.item.displayName}</span></a>
      ))}
      <PluginLaunchers zone="page" />
      <PluginSlots type="sidebar" />
      <PluginSlots type="sidebarPanel" />
      <div className="plugin-toolbar"><PluginSlots type="globalToolbarButton" /></div>
    </nav>
  );
}
