// A session's status and its buttons, for any page.
import type { Session } from '@berth/sdk';
import { MessageSquareText, RotateCw, Square, Trash2 } from 'lucide-react';
import { berth } from '../../lib/berth.ts';
import { useCan } from '../../lib/me.ts';
import { modal } from '../../lib/modal.ts';
import { Badge } from '../../ui/Badge.tsx';
import { Button } from '../../ui/Button.tsx';
import { Interrupt, Prompt, Remove } from './dialogs.tsx';
import { standing } from './status.ts';

export function StatusBadge({ session }: { session: Session }) {
  const { word, tone, reason } = standing(session);
  return <Badge tone={tone} title={reason || undefined}>{word}</Badge>;
}

/** With compact, as on a phone, the buttons have only their icons. */
export function SessionActions({ session, compact }: { session: Session; compact?: boolean }) {
  const can = useCan();
  const running = session.status === 'running';
  const restart = () =>
    running ? modal.set(<Interrupt session={session} action="Restart" />) : berth.call('session.restart', { session: session.id });
  const buttons = [
    can('agent.prompt') && running && !!session.agent && { name: 'Prompt', icon: MessageSquareText, click: () => modal.set(<Prompt session={session} />) },
    can('session.restart') && { name: 'Restart', icon: RotateCw, click: restart },
    can('session.stop') && running && { name: 'Stop', icon: Square, click: () => modal.set(<Interrupt session={session} action="Stop" />) },
    can('session.remove') && !running && { name: 'Remove', icon: Trash2, click: () => modal.set(<Remove session={session} />) },
  ];
  return !session.offline && buttons.map((one) => one && (
    <Button key={one.name} kind={compact ? 'quiet' : undefined} icon={one.icon} title={one.name} aria-label={one.name} onClick={one.click}>
      {!compact && <span className="wide-only">{one.name}</span>}
    </Button>
  ));
}
