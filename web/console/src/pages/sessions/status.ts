// What a session's status and activity come to, for a person.
import type { Session } from '@berth/sdk';
import type { Tone } from '../../ui/Badge.tsx';

export type Group = 'needs' | 'working' | 'running' | 'idle' | 'offline' | 'ended';

export interface Standing {
  group: Group;
  word: string;
  tone: Tone;
  reason: string;
  /** When it came to stand so. */
  since: string;
}

export function standing(session: Session): Standing {
  const { status, activity, activityReason, exitCode, signal } = session;
  if (session.offline && (status === 'running' || status === 'unknown')) {
    return { group: 'offline', word: 'offline', tone: 'plain', reason: 'Its machine cannot be reached', since: session.activityAt };
  }
  if (status === 'running') {
    const now = { reason: activityReason, since: session.activityAt ?? session.startedAt };
    if (activity === 'blocked') {
      const reason = session.question?.text || activityReason || 'It waits for an answer';
      return { ...now, group: 'needs', word: 'blocked', tone: 'attention', reason };
    }
    if (activity === 'working') return { ...now, group: 'working', word: 'working', tone: 'accent' };
    if (activity === 'idle') return { ...now, group: 'idle', word: 'idle', tone: 'plain' };
    return { group: 'running', word: 'running', tone: 'info', reason: activityReason, since: session.startedAt };
  }
  const since = session.stoppedAt ?? session.startedAt;
  if (status === 'unknown') {
    return { group: 'needs', word: 'lost', tone: 'bad', reason: 'It vanished without a record, as after a reboot', since };
  }
  if (status === 'stopped') return { group: 'ended', word: 'stopped', tone: 'plain', reason: '', since };
  if (exitCode === 0) return { group: 'ended', word: 'exited', tone: 'plain', reason: '', since };
  return { group: 'ended', word: 'failed', tone: 'bad', reason: signal ? `killed by ${signal}` : `exit status ${exitCode}`, since };
}
