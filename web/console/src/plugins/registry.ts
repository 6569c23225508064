// What plugins add to the console, and the company that it is shown for.
import type { Company, PluginLauncher, PluginSlot, PluginUI } from '@berth/sdk';
import { Query } from '../lib/query.ts';
import { berth } from '../lib/berth.ts';
import { Store, useStore } from '../lib/store.ts';
import { appLocation } from './location.ts';

export const pluginUIs = new Query(
  (signal) => berth.call('plugin.pages', {}, { signal }),
  ['plugin.installed', 'plugin.changed', 'plugin.status', 'plugin.removed', 'company.'],
);
pluginUIs.start();

/** The thing that a view is about. */
export interface Entity {
  entityType?: string;
  entityId?: string;
  parentEntityId?: string;
  projectId?: string;
}

/** Whose a view is, and what it is about. A frame can reach nothing else. */
export interface Owner {
  plugin: PluginUI;
  company: Company;
  entity: Entity;
}

const key = 'berth.company';
/** The prefix of the company whose page was last open. */
const chosen = new Store<string | undefined>(undefined);
try {
  chosen.set(localStorage.getItem(key) ?? undefined);
  chosen.subscribe(() => localStorage.setItem(key, chosen.get() ?? ''));
} catch {
  // With storage turned off, the choice lasts as long as the page.
}

export const chooseCompany = (prefix: string): void => chosen.set(prefix);

/** The companies that have plugins with views, and the one that the address names, or else the one last chosen. */
export function useCompanies(): { all: Company[]; current?: Company } {
  const plugins = useStore(pluginUIs).data ?? [];
  const all = [...new Map(plugins.flatMap((plugin) => plugin.companies).map((one) => [one.id, one])).values()];
  all.sort((a, b) => Date.parse(a.createdAt) - Date.parse(b.createdAt));
  const withPrefix = (prefix?: string) => all.find((one) => one.issuePrefix.toUpperCase() === prefix?.toUpperCase());
  const [named, last] = [useStore(appLocation)?.pathname.split('/')[1], useStore(chosen)];
  return { all, current: withPrefix(named) ?? withPrefix(last) ?? all[0] };
}

export interface Where extends Entity {
  /** A company's id. By default it is the current company. */
  companyId?: string;
  /** Only this plugin's. */
  plugin?: string;
}

export type Placed<T> = Owner & { item: T; key: string };

function usePlaced<T extends PluginSlot | PluginLauncher>(where: Where, items: (plugin: PluginUI) => T[]): Placed<T>[] {
  const { current } = useCompanies();
  const { companyId = current?.id, entityType, entityId, parentEntityId, projectId } = where;
  const entity = { entityType, entityId, parentEntityId, projectId };
  const placed = (useStore(pluginUIs).data ?? []).flatMap((plugin) => {
    const company = plugin.companies.find((one) => one.id === companyId);
    if (!company || (where.plugin ?? plugin.id) !== plugin.id) return [];
    return items(plugin)
      .filter((item) => !entityType || !item.entityTypes?.length || item.entityTypes.includes(entityType))
      .map((item) => ({ plugin, company, entity, item, key: `plugin:${plugin.id}:${item.id}` }));
  });
  const order = ({ item }: Placed<T>) => item.order ?? Number.MAX_SAFE_INTEGER;
  return placed.sort((a, b) => order(a) - order(b));
}

export const useSlots = (type: string, where: Where = {}): Placed<PluginSlot>[] =>
  usePlaced(where, (plugin) => plugin.slots.filter((slot) => slot.type === type));

export const useLaunchers = (zone: string, where: Where = {}): Placed<PluginLauncher>[] =>
  usePlaced(where, (plugin) => plugin.launchers.filter((launcher) => launcher.placementZone === zone));
