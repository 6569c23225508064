// Every page, for the router, the navigation and its keys. All but the first are fetched when they are first shown.
import type { MethodName } from '@berth/sdk';
import { Box, Building2, Columns3, LayoutGrid, Mail, Puzzle, Rows3, Settings, type LucideIcon } from 'lucide-react';
import { lazy, type ComponentType } from 'react';
import { can } from './lib/me.ts';
import { SessionsPage } from './pages/sessions/SessionsPage.tsx';
import { SessionCounts, UnreadCount } from './shell/counts.tsx';

export interface PageEntry {
  /** The first word of its routes. It is given the rest. */
  name: string;
  View: ComponentType<{ route: string[] }>;
  /** Its place in the navigation, and the key that leads there after g. */
  nav?: { label: string; icon: LucideIcon; key: string; Count?: ComponentType };
  /** The page that the navigation marks while this one is open. */
  under?: string;
  /** The rest of its routes names rows of one company, so choosing another leads back to its start. */
  ofCompany?: boolean;
  /** It is only for those who may call this. */
  needs?: MethodName;
}

export const pages: PageEntry[] = [
  { name: '', View: SessionsPage, nav: { label: 'Sessions', icon: Rows3, key: 's', Count: SessionCounts } },
  {
    name: 'session', under: '',
    View: lazy(async () => ({ default: (await import('./pages/session/SessionPage.tsx')).SessionPage })),
  },
  {
    name: 'board', nav: { label: 'Board', icon: Columns3, key: 'i' },
    View: lazy(async () => ({ default: (await import('./pages/board/BoardPage.tsx')).BoardPage })),
  },
  {
    name: 'issues', under: 'board', ofCompany: true,
    View: lazy(async () => ({ default: (await import('./pages/issue/IssuePage.tsx')).IssuePage })),
  },
  {
    name: 'company', ofCompany: true, nav: { label: 'Company', icon: Building2, key: 'c' },
    View: lazy(async () => ({ default: (await import('./pages/company/CompanyPage.tsx')).CompanyPage })),
  },
  {
    name: 'grid', nav: { label: 'Grid', icon: LayoutGrid, key: 'g' },
    View: lazy(async () => ({ default: (await import('./pages/grid/GridPage.tsx')).GridPage })),
  },
  {
    name: 'mail', needs: 'mail.list', nav: { label: 'Mail', icon: Mail, key: 'm', Count: UnreadCount },
    View: lazy(async () => ({ default: (await import('./pages/mail/MailPage.tsx')).MailPage })),
  },
  {
    name: 'sandboxes', needs: 'sandbox.list', nav: { label: 'Sandboxes', icon: Box, key: 'b' },
    View: lazy(async () => ({ default: (await import('./pages/sandboxes/SandboxesPage.tsx')).SandboxesPage })),
  },
  { name: 'app', View: lazy(async () => ({ default: (await import('./plugins/AppPage.tsx')).AppPage })) },
  {
    name: 'plugins', needs: 'plugin.list', nav: { label: 'Plugins', icon: Puzzle, key: 'p' },
    View: lazy(async () => ({ default: (await import('./pages/plugins/PluginsPage.tsx')).PluginsPage })),
  },
  {
    name: 'settings', nav: { label: 'Settings', icon: Settings, key: ',' },
    View: lazy(async () => ({ default: (await import('./pages/settings/SettingsPage.tsx')).SettingsPage })),
  },
];

/** The pages that whoever is signed in can use. */
export const openPages = (): PageEntry[] => pages.filter(({ needs }) => !needs || can(needs));
