import { Circle, CircleCheck, CircleDashed, CircleDot, CircleEllipsis, CircleSlash, CircleX, Plus } from 'lucide-react';
import { useDeferredValue, useState } from 'react';
import { useHostNavigation } from '../hooks.ts';
import { Empty, formatTime, Loading, matches, Problem, StatusBadge } from './basics.tsx';
import { useList } from './lists.ts';

interface Props {
  companyId: string | null;
  projectId?: string | null;
  filters?: object;
  viewStateKey?: string;
  initialSearch?: string;
  createIssueLabel?: string;
}

const groups = [
  { status: 'in_progress', name: 'In progress', Icon: CircleDot, tone: 'warning' },
  { status: 'in_review', name: 'In review', Icon: CircleEllipsis, tone: 'info' },
  { status: 'blocked', name: 'Blocked', Icon: CircleSlash, tone: 'error' },
  { status: 'todo', name: 'To do', Icon: Circle, tone: 'info' },
  { status: 'backlog', name: 'Backlog', Icon: CircleDashed, tone: 'pending' },
  { status: 'done', name: 'Done', Icon: CircleCheck, tone: 'ok' },
  { status: 'cancelled', name: 'Cancelled', Icon: CircleX, tone: 'pending' },
];

/** The search is always among the issues that were loaded. The groups that are closed are stored under viewStateKey. */
export function IssuesList({ companyId, projectId, filters, viewStateKey, initialSearch = '', createIssueLabel }: Props) {
  const { items, problem, reload } = useList('issues', companyId, { ...filters, ...(projectId && { projectId }) });
  const agents = useList('agents', companyId).items;
  const { linkProps } = useHostNavigation();
  const [search, setSearch] = useState(initialSearch);
  const [closed, setClosed] = useState(() => (viewStateKey && localStorage.getItem(viewStateKey)?.split(' ')) || []);
  const words = useDeferredValue(search);
  const found = items?.filter((one) => matches(`${one.identifier ?? ''} ${one.title}`, words));
  function toggle(status: string, open: boolean) {
    const next = closed.filter((other) => other !== status).concat(open ? [] : status);
    setClosed(next);
    if (viewStateKey) localStorage.setItem(viewStateKey, next.join(' '));
  }
  return (
    <div className="sdk-issues">
      <div className="sdk-row">
        <input type="search" className="sdk-card sdk-grow" aria-label="Search issues" placeholder="Search issues" value={search} onChange={(event) => setSearch(event.target.value)} />
        {createIssueLabel && <a className="sdk-button" {...linkProps(`/issues/new?${new URLSearchParams(projectId ? { projectId } : {})}`)}><Plus />{createIssueLabel}</a>}
      </div>
      {problem ? <Problem message={problem} retry={reload} /> : !found ? <Loading /> : found.length === 0 && <Empty>{search ? 'No issue matches' : 'No issues'}</Empty>}
      {groups.map(({ status, name, Icon, tone }) => {
        const issues = found?.filter((one) => one.status === status) ?? [];
        return issues.length > 0 && (
          <details key={status} open={!closed.includes(status)} onToggle={(event) => toggle(status, event.currentTarget.open)}>
            <summary>{name} <small>{issues.length}</small></summary>
            <div className="sdk-card sdk-list">{issues.map((one) => (
              <a key={one.id} className="sdk-row" {...linkProps(`/issues/${encodeURIComponent(one.identifier ?? one.id)}`)}>
                <Icon data-status={tone} />
                <small>{one.identifier}</small>
                <span className="sdk-grow sdk-clip">{one.title}</span>
                {['critical', 'high'].includes(one.priority) && <StatusBadge label={one.priority} status={one.priority === 'high' ? 'warning' : 'error'} />}
                <small className="sdk-wide">{agents?.find(({ id }) => id === one.assigneeAgentId)?.name}</small>
                <small className="sdk-wide">{formatTime(one.updatedAt, { month: 'short', day: 'numeric' })}</small>
              </a>
            ))}</div>
          </details>
        );
      })}
    </div>
  );
}
