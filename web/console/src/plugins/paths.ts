// The paths of plugins' pages, which are Paperclip's.
import type { PluginSlot } from '@berth/sdk';
import type { HostLocation } from '../../../frame/src/protocol.ts';
import { useSlots, type Placed } from './registry.ts';

/** The current company's slots that have a path. */
export const usePages = (): Placed<PluginSlot>[] => [...useSlots('page'), ...useSlots('companySettingsPage'), ...useSlots('settingsPage')];

/** The words of a page's path, after the company's prefix. */
export function pathOf({ plugin, item }: Placed<PluginSlot>): string[] {
  if (item.type === 'settingsPage') return ['settings', 'plugins', plugin.id, item.id];
  if (item.type === 'companySettingsPage') return ['company', 'settings', item.routePath ?? item.id];
  return item.routePath ? [item.routePath] : ['plugins', plugin.id, item.id];
}

export const wordsOf = (here?: HostLocation): string[] => here?.pathname.split('/').slice(2) ?? [];

export const isAt = (page: Placed<PluginSlot>, here?: HostLocation): boolean =>
  pathOf(page).every((word, i) => encodeURIComponent(word) === wordsOf(here)[i]);

/** A plugin's first page is also at plugins/ID, where ID may be its UUID. */
export function pageAt(pages: Placed<PluginSlot>[], here?: HostLocation): Placed<PluginSlot> | undefined {
  const [first, id] = wordsOf(here);
  return pages.find((one) => isAt(one, here))
    ?? pages.find(({ plugin, item }) => item.type === 'page' && first === 'plugins' && (id === plugin.id || id === plugin.uuid));
}
