// Storage and cookies, whose real forms throw in a document with an opaque origin.
import { onHost, tellHost } from './bridge.ts';
import { applyChange, type Area, type Setup } from './protocol.ts';

/** Reads come from a copy. The console keeps what is written, and tells the plugin's other frames. */
function storage(area: Area, entries: [string, string][]): object {
  const items = new Map(entries);
  function write(key: string | null, value: string | null) {
    applyChange(items, { area, key, value });
    tellHost('store', { area, key, value });
    return true;
  }
  onHost('storage', (change) => {
    if (change.area !== area) return;
    const oldValue = change.key === null ? null : items.get(change.key);
    applyChange(items, change);
    dispatchEvent(new StorageEvent('storage', { key: change.key, oldValue, newValue: change.value }));
  });
  const methods = {
    get length() { return items.size; },
    key: (index: number) => [...items.keys()][index] ?? null,
    getItem: (key: unknown) => items.get(String(key)) ?? null,
    setItem: (key: unknown, value: unknown) => void write(String(key), String(value)),
    removeItem: (key: unknown) => void write(String(key), null),
    clear: () => void write(null, null),
  };
  // Items are also properties.
  return new Proxy(methods, {
    get: (_, key): unknown => (key in methods ? Reflect.get(methods, key) : items.get(String(key))),
    set: (_, key, value) => write(String(key), String(value)),
    has: (_, key) => key in methods || items.has(String(key)),
    deleteProperty: (_, key) => write(String(key), null),
    ownKeys: () => [...items.keys()],
    getOwnPropertyDescriptor: (_, key) =>
      items.has(String(key)) ? { value: items.get(String(key)), enumerable: true, configurable: true, writable: true } : undefined,
  });
}

/** These cookies last as long as the frame, and are sent nowhere. */
function cookies(): PropertyDescriptor {
  const jar = new Map<string, string>();
  return {
    get: () => [...jar.values()].join('; '),
    set(text: string) {
      const pair = text.replace(/;.*/s, '').trim();
      const name = pair.replace(/=.*/s, '');
      const [age, expires] = [/;\s*max-age=([^;]*)/i.exec(text)?.[1], /;\s*expires=([^;]*)/i.exec(text)?.[1]];
      if (age ? Number(age) <= 0 : Date.parse(expires ?? '') <= Date.now()) jar.delete(name);
      else jar.set(name, pair);
    },
  };
}

export function provideStorage(stored: Setup['storage']): void {
  for (const area of ['localStorage', 'sessionStorage'] as const) Object.defineProperty(window, area, { value: storage(area, stored[area]) });
  Object.defineProperty(document, 'cookie', cookies());
}
