// The numbers beside the pages in the navigation.
import { needs } from '../lib/needs.ts';
import { useSessions } from '../lib/sessions.ts';
import { useStore } from '../lib/store.ts';
import { useUnread } from '../pages/mail/unread.ts';
import type { Tone } from '../ui/Badge.tsx';

function Count({ of, title, tone }: { of: number; title: string; tone?: Tone }) {
  return of > 0 && <span className="count" data-tone={tone} title={title}>{of}</span>;
}

export function SessionCounts() {
  const running = useSessions().data?.filter((session) => session.status === 'running').length ?? 0;
  return <><Count of={running} title="Running" /><Count of={useStore(needs).length} title="Need you" tone="attention" /></>;
}

export const UnreadCount = () => <Count of={useUnread()} title="Unread" tone="accent" />;
