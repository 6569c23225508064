// A terminal's colours, which follow the page's theme.
import type { ITheme } from '@xterm/xterm';

const names = [
  'black', 'red', 'green', 'yellow', 'blue', 'magenta', 'cyan', 'white',
  'brightBlack', 'brightRed', 'brightGreen', 'brightYellow', 'brightBlue', 'brightMagenta', 'brightCyan', 'brightWhite',
] as const;

/** Reads theme.css as it applies now. xterm.js understands neither variables nor light-dark(). */
export function readTheme(): ITheme {
  const probe = document.body.appendChild(document.createElement('i'));
  const color = (name: string) => {
    probe.style.color = `var(--${name})`;
    const channels = getComputedStyle(probe).color.match(/\d+/g) ?? [];
    return `#${channels.slice(0, 3).map((n) => Number(n).toString(16).padStart(2, '0')).join('')}`;
  };
  const theme = {
    foreground: color('text'), background: color('surface'), cursor: color('accent'), cursorAccent: color('surface'),
    selectionBackground: `${color('accent')}50`,
    ...Object.fromEntries(names.map((name, i) => [name, color(`ansi-${i}`)])),
  };
  probe.remove();
  return theme;
}

/** A theme as the holder wants it, to answer a program that asks for its terminal's colours. */
export function reportOf(theme: ITheme): Record<string, string> {
  const x11 = (hex = '') => `rgb:${hex.match(/\w\w/g)?.map((pair) => pair + pair).join('/')}`;
  return {
    10: x11(theme.foreground), 11: x11(theme.background), 12: x11(theme.cursor),
    ...Object.fromEntries(names.map((name, i) => [`4;${i}`, x11(theme[name])])),
  };
}

export function onThemeChange(listener: () => void, signal: AbortSignal): void {
  matchMedia('(prefers-color-scheme: dark)').addEventListener('change', listener, { signal });
  const observer = new MutationObserver(listener);
  observer.observe(document.documentElement, { attributeFilter: ['data-theme'] });
  signal.addEventListener('abort', () => observer.disconnect());
}
