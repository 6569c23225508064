import { Store } from './store.ts';

/** One of some choices, by default the first. The browser remembers it, and its tabs share it. */
export function preference<T extends string>(name: string, choices: readonly [T, ...T[]]): Store<T> {
  const key = `berth.${name}`;
  const valid = (text: string | null) => choices.find((choice) => choice === text) ?? choices[0];
  const store = new Store(choices[0]);
  try {
    store.set(valid(localStorage.getItem(key)));
    store.subscribe(() => localStorage.setItem(key, store.get()));
  } catch {
    // With storage turned off, the choice lasts as long as the page.
  }
  addEventListener('storage', (event) => event.key === key && store.set(valid(event.newValue)));
  return store;
}
