// How an issue's status, priority, labels and people look, wherever they are shown.
import type { Issue, IssueSummary, Run } from '@berth/sdk';
import {
  Anchor, ArrowDown, ArrowUp, Bot, Circle, CircleCheck, CircleDashed, CircleDot, CircleMinus, CircleX, Contrast, Equal, Flame, Puzzle, User,
  type LucideIcon,
} from 'lucide-react';
import type { ReactNode } from 'react';
import { useBoard } from '../../lib/board.tsx';
import { href } from '../../lib/router.ts';
import { useSessions } from '../../lib/sessions.ts';
import { Badge, type Tone } from '../../ui/Badge.tsx';
import { standing } from '../sessions/status.ts';
import './board.css';

export interface Term {
  id: string;
  name: string;
  icon: LucideIcon;
  tone: Tone;
}

export const statuses: Term[] = [
  { id: 'backlog', name: 'Backlog', icon: CircleDashed, tone: 'plain' },
  { id: 'todo', name: 'Todo', icon: Circle, tone: 'plain' },
  { id: 'in_progress', name: 'In progress', icon: Contrast, tone: 'info' },
  { id: 'in_review', name: 'In review', icon: CircleDot, tone: 'accent' },
  { id: 'blocked', name: 'Blocked', icon: CircleMinus, tone: 'bad' },
  { id: 'done', name: 'Done', icon: CircleCheck, tone: 'good' },
  { id: 'cancelled', name: 'Cancelled', icon: CircleX, tone: 'plain' },
];

export const priorities: Term[] = [
  { id: 'critical', name: 'Critical', icon: Flame, tone: 'bad' },
  { id: 'high', name: 'High', icon: ArrowUp, tone: 'attention' },
  { id: 'medium', name: 'Medium', icon: Equal, tone: 'plain' },
  { id: 'low', name: 'Low', icon: ArrowDown, tone: 'plain' },
];

/** The events after which an issue's own fields differ. */
export const issueChanges = ['issue.created', 'issue.updated', 'issue.checked_out', 'issue.released'];

export function Mark({ of, id }: { of: Term[]; id: string }) {
  const term = of.find((one) => one.id === id);
  return term && <span className="mark" data-tone={term.tone} title={term.name}><term.icon role="img" aria-label={term.name} /></span>;
}

export function Labels({ ids, children }: { ids: string[]; children?: ReactNode }) {
  return useBoard().labels.filter(({ id }) => ids.includes(id)).map(({ id, name, color }) => (
    <span key={id} className="chip"><i style={{ backgroundColor: color }} /><span className="clip">{name}</span>{children}</span>
  ));
}

/** With none of them, it is berth itself. */
export interface Someone {
  agent?: string | null;
  user?: string | null;
  plugin?: string | null;
}

export function Who({ agent, user, plugin }: Someone) {
  const { agents, members } = useBoard();
  const [Icon, name] = user ? [User, members.find(({ principalId }) => principalId === user)?.name ?? 'a former member']
    : agent ? [Bot, agents.find(({ id }) => id === agent)?.name ?? 'a former agent']
    : plugin ? [Puzzle, plugin] : [Anchor, 'berth'];
  return <span className="who"><Icon /><span className="clip">{name}</span></span>;
}

export const Assignee = ({ issue }: { issue: Pick<Issue, 'assigneeAgentId' | 'assigneeUserId'> }) =>
  (issue.assigneeAgentId ?? issue.assigneeUserId) && <Who agent={issue.assigneeAgentId} user={issue.assigneeUserId} />;

const runTones: Record<string, Tone | undefined> = { succeeded: 'good', failed: 'bad' };

export function RunBadge({ run }: { run: Run }) {
  const session = useSessions().data?.find(({ id }) => id === run.sessionId);
  if (run.status !== 'running') return <Badge tone={runTones[run.status]}>{run.status}</Badge>;
  const stands = session && standing(session);
  if (stands?.group === 'needs') return <Badge tone="attention" title={stands.reason}>needs you</Badge>;
  return <Badge tone="info"><i className="pulse" />{run.ending ? 'stopping' : 'running'}</Badge>;
}

export function IssueLink({ issue }: { issue: IssueSummary }) {
  return (
    <a className="issue-link row grow" href={href('issues', issue.identifier)} title={issue.title}>
      <Mark of={statuses} id={issue.status} />
      <span className="identifier">{issue.identifier}</span>
      <span className="clip">{issue.title}</span>
    </a>
  );
}
