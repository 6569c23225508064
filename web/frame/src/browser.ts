// What a page expects of its window, and a frame needs the console for: links, closing and size.
import { tellHost } from './bridge.ts';
import { dismiss } from './view.ts';

export async function copyTextToClipboard(text: string): Promise<void> {
  try {
    await navigator.clipboard.writeText(text);
  } catch (cause) {
    // Without TLS there is only the older way.
    const fill = (event: ClipboardEvent) => {
      event.clipboardData?.setData('text/plain', text);
      event.preventDefault();
    };
    addEventListener('copy', fill);
    const copied = document.execCommand('copy');
    removeEventListener('copy', fill);
    if (!copied) throw new Error('the browser did not allow the copy; it needs a click', { cause });
  }
}

function followLink(event: MouseEvent) {
  const link = event.composedPath().find((node) => node instanceof HTMLAnchorElement);
  const to = link?.getAttribute('href');
  if (!link || typeof to !== 'string' || event.defaultPrevented || event.button > 1) return;
  event.preventDefault();
  if (to.startsWith('#')) return document.getElementById(decodeURIComponent(to.slice(1)))?.scrollIntoView();
  tellHost('navigate', { to, newTab: event.button === 1 || event.ctrlKey || event.metaKey || event.shiftKey || link.target === '_blank' });
}

export function adaptWindow(): void {
  addEventListener('click', followLink);
  addEventListener('auxclick', followLink);
  addEventListener('submit', (event) => (event.target as HTMLFormElement).method === 'dialog' || event.preventDefault());
  // The plugin's own listeners have their say first, wherever they are.
  addEventListener('keydown', (event) => event.key === 'Escape' && setTimeout(() => event.defaultPrevented || dismiss('escapeKey')));
  window.close = () => dismiss('programmatic');
  window.open = (url = '') => {
    tellHost('navigate', { to: String(url), newTab: true });
    return null;
  };
  // No content security policy covers WebRTC.
  for (const name of ['RTCPeerConnection', 'webkitRTCPeerConnection']) Reflect.deleteProperty(window, name);
}

/** Tells the console the size of an element, whenever it changes. */
export function reportSize(element: HTMLElement): void {
  let told = '';
  function measure() {
    const box = element.getBoundingClientRect();
    const size = { width: Math.ceil(box.width), height: Math.ceil(box.height) };
    if (told !== JSON.stringify(size)) tellHost('resize', size);
    told = JSON.stringify(size);
  }
  new ResizeObserver(measure).observe(element);
  // Browsers tell a frame that is out of sight of no resizing.
  new MutationObserver(measure).observe(element, { childList: true, subtree: true });
}

/** Tells the console whenever a backdrop, which is a fixed element as large as the frame, comes or goes. */
export function reportCover(): void {
  const covers = (element: Element) =>
    getComputedStyle(element).position === 'fixed' && element.clientWidth >= innerWidth - 20 && element.clientHeight >= innerHeight - 20;
  let told = false;
  new MutationObserver(() => {
    const on = document.querySelector(':modal') !== null || document.elementsFromPoint(1, 1).some(covers);
    if (on !== told) tellHost('cover', { on: (told = on) });
  }).observe(document.body, { childList: true, attributes: true, subtree: true });
}
