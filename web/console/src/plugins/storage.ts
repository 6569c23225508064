// Keeps what frames store, in the console's own storage and apart for each plugin and company.
import { applyChange, type Area, type StorageChange } from '../../../frame/src/protocol.ts';
import type { Owner } from './registry.ts';

const keyOf = ({ plugin, company }: Owner) => `berth.plugin.${plugin.uuid}.${company.id}`;
const watchers = new Set<{ key: string; hear: (change: StorageChange) => void }>();

export function stored(owner: Owner, area: Area): [string, string][] {
  try {
    return JSON.parse(window[area].getItem(keyOf(owner)) ?? '[]') as [string, string][];
  } catch {
    return []; // storage is turned off
  }
}

/** Joins a frame to the others that share its storage. */
export function shareStorage(owner: Owner, hear: (change: StorageChange) => void) {
  const self = { key: keyOf(owner), hear };
  watchers.add(self);
  return {
    write(change: StorageChange): void {
      const items = new Map(stored(owner, change.area));
      applyChange(items, change);
      window[change.area].setItem(self.key, JSON.stringify([...items]));
      for (const other of watchers) if (other !== self && other.key === self.key) other.hear(change);
    },
    dispose: () => watchers.delete(self),
  };
}
