// What plugins add to the console, and the company that it is shown for.
import type { Company, PluginLauncher, PluginSlot, PluginUI } from '@berth/sdk';
import { Query } from '../lib/query.ts';
import { berth } from '../lib/berth.ts';
import { useCompany, withPrefix } from '../lib/company.ts';
import { useStore } from '../lib/store.ts';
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

/** The company that the address names, or else the current one, if it has plugins with views. */
export function usePluginCompany(): Company | undefined {
  const all = (useStore(pluginUIs).data ?? []).flatMap((plugin) => plugin.companies);
  const [named, current] = [useStore(appLocation)?.pathname.split('/')[1], useCompany()];
  return withPrefix(all, named) ?? withPrefix(all, current?.issuePrefix);
}

export interface Where extends Entity {
  /** A company's id. By default it is the current company. */
  companyId?: string;
  /** Only this plugin's. */
  plugin?: string;
}

export type Placed<T> = Owner & { item: T; key: string };

function usePlaced<T extends PluginSlot | PluginLauncher>(where: Where, items: (plugin: PluginUI) => T[]): Placed<T>[] {
  const current = usePluginCompany();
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
