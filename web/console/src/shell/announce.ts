// Tells a user who is looking elsewhere that something needs them: a count in the tab's title, and a notification.
import { arrivals, needs, type Need } from '../lib/needs.ts';
import { preference } from '../lib/preference.ts';
import { href } from '../lib/router.ts';
import { Store } from '../lib/store.ts';

/** More than this many at once share one notification. */
const maxBurst = 3;

type State = 'on' | 'off' | 'unasked' | 'denied' | 'unsupported';

const wanted = preference('notifications', ['on', 'off']);

function state(): State {
  if (!('Notification' in window) || !isSecureContext) return 'unsupported';
  if (Notification.permission === 'denied') return 'denied';
  if (wanted.get() === 'off') return 'off';
  return Notification.permission === 'granted' ? 'on' : 'unasked';
}

export const notifications = new Store(state());
const refresh = () => notifications.set(state());
wanted.subscribe(refresh);
addEventListener('focus', refresh);

/** Browsers ask for the permission only in answer to a click. */
export async function setNotifications(on: boolean): Promise<void> {
  if (on) await Notification.requestPermission();
  wanted.set(on ? 'on' : 'off');
}

const shown = new Map<string, Notification>();

function notify(need: Pick<Need, 'key' | 'title' | 'reason' | 'href'>): void {
  try {
    // The tag makes one notification of those from several tabs.
    const notification = new Notification(need.title, { body: need.reason, tag: need.key, icon: '/icon.svg' });
    notification.onclick = () => {
      focus();
      location.hash = need.href;
      notification.close();
    };
    shown.set(need.key, notification);
  } catch {
    notifications.set('unsupported'); // a phone's browser may have the class, and refuse to make one
  }
}

export function announceNeeds(): void {
  needs.subscribe(() => {
    const count = needs.get().length;
    document.title = count ? `(${count}) berth` : 'berth';
    for (const [key, notification] of shown) {
      if (needs.get().some((need) => need.key === key)) continue;
      notification.close();
      shown.delete(key);
    }
  });
  arrivals.subscribe(() => {
    const fresh = arrivals.get();
    if (!fresh[0] || state() !== 'on') return;
    if (fresh.length <= maxBurst) fresh.forEach((need) => notify({ ...need, title: `${need.title} needs you` }));
    else notify({ key: fresh[0].key, title: `${fresh.length} need you`, reason: fresh.map((need) => need.title).join(', '), href: href() });
  });
}
