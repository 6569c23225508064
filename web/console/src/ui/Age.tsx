import { Store, useStore } from '../lib/store.ts';

const ticks = new Store(0);
setInterval(() => document.hidden || ticks.set(ticks.get() + 1), 5000);

const units = [['d', 86400], ['h', 3600], ['m', 60]] as const;

/** How long ago a time was, such as 4m. */
export function Age({ since }: { since: string }) {
  useStore(ticks);
  const seconds = Math.max(0, (Date.now() - Date.parse(since)) / 1000);
  const [unit, size] = units.find(([, size]) => seconds >= size) ?? ['s', 1];
  return <time dateTime={since} title={new Date(since).toLocaleString()}>{Math.floor(seconds / size)}{unit}</time>;
}

export const formatTime = (time: string): string => new Date(time).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' });
