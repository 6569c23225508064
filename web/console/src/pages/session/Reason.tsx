import type { Session } from '@berth/sdk';
import { CircleAlert, CircleStop } from 'lucide-react';
import { standing } from '../sessions/status.ts';
import { Choices } from '../sessions/Waiting.tsx';

/** Why a session is blocked, with the answers it offers; or how it ended. */
export function Reason({ session }: { session: Session }) {
  const { group, word, tone, reason } = standing(session);
  if (group !== 'needs' && group !== 'ended') return null;
  const { question } = session;
  return (
    <div className="session-reason" data-tone={tone} role="status">
      {group === 'needs' ? <CircleAlert /> : <CircleStop />}
      <p className="prose grow">{group === 'needs' ? reason : `This session has ${word}${reason && `: ${reason}`}.`}</p>
      {question && session.status === 'running' && <div className="row"><Choices session={session} question={question} /></div>}
    </div>
  );
}
