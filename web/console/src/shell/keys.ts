// The keyboard. On any page, j and k move among the elements with data-item, and / goes to the search field.
import { useEffect } from 'react';
import { go } from '../lib/router.ts';
import { openPages } from '../pages.ts';

/** Terminals, fields and dialogs keep every key. */
const keepsKeys = 'input, textarea, select, [contenteditable], dialog, .xterm';

/** The arrows leave long items to j and k, since reading one takes scrolling. */
function step(by: 1 | -1, arrow: boolean): boolean {
  const all = [...document.querySelectorAll<HTMLElement>('main [data-item]')].filter((item) => !arrow || item.dataset.item !== 'long');
  const at = all.findIndex((item) => (item.closest('li, details') ?? item).contains(document.activeElement));
  const next = all[at < 0 ? 0 : Math.max(0, Math.min(all.length - 1, at + by))];
  next?.focus({ preventScroll: true });
  if (next?.dataset.item === 'long') next.parentElement?.scrollIntoView();
  else (next?.closest('li') ?? next)?.scrollIntoView({ block: 'nearest' });
  return next !== undefined;
}

function search(): boolean {
  const field = document.querySelector<HTMLInputElement>('main input[type=search]');
  field?.focus();
  field?.select();
  return field !== null;
}

/** Listens for the console's keys, and for those in actions, which must not change between renders. */
export function useKeys(actions: Record<string, () => void>): void {
  useEffect(() => {
    let previous = '';

    /** Reports whether the key meant something. */
    function press(key: string): boolean {
      const afterG = previous === 'g';
      previous = afterG ? '' : key;
      if (afterG) {
        const page = openPages().find((one) => one.nav?.key === key);
        if (page) go(page.name);
        return page !== undefined;
      }
      if (key === 'j' || key === 'ArrowDown') return step(1, key !== 'j');
      if (key === 'k' || key === 'ArrowUp') return step(-1, key !== 'k');
      if (key === '/') return search();
      actions[key]?.();
      return key in actions;
    }

    function listen(event: KeyboardEvent) {
      if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey || !(event.target instanceof Element)) return;
      const leavesSearch = event.key === 'ArrowDown' && event.target.matches('main input[type=search]');
      if (!leavesSearch && (event.target.closest(keepsKeys) || document.querySelector('dialog[open]'))) return;
      if (press(event.key)) event.preventDefault();
    }

    addEventListener('keydown', listen);
    return () => removeEventListener('keydown', listen);
  }, [actions]);
}
