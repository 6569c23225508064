// Plugins' part of the navigation.
import { LayoutDashboard, Puzzle } from 'lucide-react';
import { appRoute } from '../../../frame/src/protocol.ts';
import { Store, useStore } from '../lib/store.ts';
import { appHref, appLocation, goToApp } from './location.ts';
import { isAt, pathOf, usePages } from './paths.ts';
import { chooseCompany, useCompanies, useSlots } from './registry.ts';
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
  const { current } = useCompanies();
  const link = useLink();
  return current && <a {...link(appHref(current.issuePrefix, 'dashboard'))}><LayoutDashboard /><span className="grow">Dashboard</span></a>;
}

function CompanyPicker() {
  const { all, current } = useCompanies();
  const [pages, here] = [usePages(), useStore(appLocation)];
  function choose(prefix: string) {
    chooseCompany(prefix);
    // The same page opens if the other company has it. What follows its path belongs to the company that is left.
    const page = pages.find((one) => isAt(one, here));
    const kept = page?.plugin.companies.some((one) => one.issuePrefix === prefix);
    if (here) goToApp(appHref(prefix, ...(page && kept ? pathOf(page) : ['dashboard'])));
  }
  return all.length > 1 && (
    <select aria-label="Company" value={current?.issuePrefix} onChange={(event) => choose(event.target.value)}>
      {all.map((one) => <option key={one.id} value={one.issuePrefix}>{one.name}</option>)}
    </select>
  );
}

/** A plugin that has a page and no sidebar entry gets a plain link. */
export function PluginSidebar() {
  const link = useLink();
  const pages = useSlots('page').filter(({ plugin }) => !plugin.slots.some((slot) => slot.type === 'sidebar'));
  return useCompanies().current && (
    <nav className="plugin-sidebar" aria-label="From plugins">
      <CompanyPicker />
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
