// A session's live view, in the form that suits it: a terminal, a piped session's output, or a headless agent's conversation.
import type { Session } from '@berth/sdk';
import { useCan } from '../lib/me.ts';
import { Conversation } from './Conversation.tsx';
import { Piped } from './Piped.tsx';
import { Screen } from './Screen.tsx';
import './terminal.css';

/** With watch, the terminal neither takes the focus nor sets the session's size until the user enters it. */
export function Terminal({ session, watch = false }: { session: Session; watch?: boolean }) {
  const types = useCan()('session.type');
  if (session.headless) return <Conversation key={session.id} session={session} />;
  if (session.mode === 'pipe') return <Piped key={session.id} session={session} />;
  return <Screen key={`${session.id} ${types}`} session={session} watch={watch || !types} readOnly={!types} />;
}
