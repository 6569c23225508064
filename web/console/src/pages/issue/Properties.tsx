// An issue's fields, each of which is saved as it is changed, and the issues that it is tied to.
import type { Issue, IssueSummary, Run } from '@berth/sdk';
import { X } from 'lucide-react';
import { useId, useState, type ReactNode } from 'react';
import { useBoard, useBoardCall } from '../../lib/board.tsx';
import { explain } from '../../lib/errors.ts';
import { Age } from '../../ui/Age.tsx';
import { Button } from '../../ui/Button.tsx';
import { toast } from '../../ui/toast.tsx';
import { AssigneeMenu, Menu, useAssignment } from '../board/menus.tsx';
import { issueChanges, IssueLink, Labels, priorities, statuses, Who } from '../board/parts.tsx';
import { Spent } from './Runs.tsx';

const complain = (error: unknown) => toast(explain(error), 'bad');

export function Properties({ issue, runs }: { issue: Issue; runs: Run[] }) {
  const { call, can, projects, labels } = useBoard();
  const assignment = useAssignment();
  const goals = useBoardCall('goal.list', {}, ['goal.']).data?.map(({ id, title }) => ({ id, name: title })) ?? [];
  const relations = useBoardCall('issue.relations', { id: issue.id }, issueChanges).data;
  const disabled = !can('issue.edit');
  const edit = (patch: Record<string, unknown>) => call('issue.edit', { id: issue.id, patch });
  const block = (change: { add?: string[]; remove?: string[] }) => call('issue.block', { id: issue.id, ...change });
  const field = (name: 'status' | 'priority' | 'projectId' | 'goalId') =>
    ({ disabled, value: issue[name] ?? '', onChange: (value: string) => void edit({ [name]: value || null }).catch(complain) });
  const assign = (id: string) => void edit(id ? assignment(id) : { assigneeAgentId: null, assigneeUserId: null }).catch(complain);
  const remove = (what: string, run: () => unknown) => !disabled && <Button kind="quiet" icon={X} title={`Remove ${what}`} onClick={run} />;
  const row = (one: IssueSummary, button?: ReactNode) => <div key={one.id} className="row"><IssueLink issue={one} />{button}</div>;
  return (
    <aside className="issue-properties" aria-label="Properties">
      <div className="issue-fields">
        <label><span>Status</span><Menu of={statuses} {...field('status')} /></label>
        <label><span>Priority</span><Menu of={priorities} {...field('priority')} /></label>
        <label><span>Assignee</span><AssigneeMenu none="Nobody" disabled={disabled} value={issue.assigneeAgentId ?? issue.assigneeUserId ?? ''} onChange={assign} /></label>
        <label><span>Project</span><Menu of={projects} none="None" {...field('projectId')} /></label>
        {goals.length > 0 && <label><span>Goal</span><Menu of={goals} none="None" {...field('goalId')} /></label>}
      </div>
      <Group title="Labels">
        <div className="chips">
          {labels.filter(({ id }) => issue.labelIds.includes(id)).map(({ id, name }) => (
            <Labels key={id} ids={[id]}>{remove(name, () => edit({ labelIds: issue.labelIds.filter((other) => other !== id) }))}</Labels>
          ))}
        </div>
        {!disabled && <Adder label="Add a label" onAdd={(name) => edit({ labelIds: [...issue.labelIds, name] })}>{() => labels.map(({ id, name }) => <option key={id} value={name} />)}</Adder>}
      </Group>
      <Group title="Parent">
        {issue.parentId
          ? <Parent id={issue.parentId}>{(parent) => row(parent, remove('the parent', () => edit({ parentId: null })))}</Parent>
          : !disabled && <Adder label="Set a parent" onAdd={(parentId) => edit({ parentId })}>{(text) => <Matches search={text} />}</Adder>}
      </Group>
      <Group title="Blocked by">
        {relations?.blockedBy.map((one) => row(one, remove(one.identifier, () => block({ remove: [one.id] }))))}
        {!disabled && <Adder label="Add a blocker" onAdd={(id) => block({ add: [id] })}>{(text) => <Matches search={text} />}</Adder>}
      </Group>
      <Group title="Blocks">{relations?.blocks.map((one) => row(one))}</Group>
      <Group title="Spent"><Spent usage={runs.map((run) => run.usage)} /></Group>
      <p className="row muted">
        <span>Added <Age since={issue.createdAt} /> ago by</span>
        <Who agent={issue.createdByAgentId} user={issue.createdByUserId} plugin={/^plugin:([^:]+)/.exec(issue.originKind)?.[1]} />
      </p>
    </aside>
  );
}

/** It is hidden while it is empty. */
const Group = ({ title, children }: { title: string; children: ReactNode }) => <section aria-label={title}><h3>{title}</h3>{children}</section>;

function Parent({ id, children }: { id: string; children: (parent: Issue) => ReactNode }) {
  const { data } = useBoardCall('issue.show', { id }, issueChanges, id);
  return data && children(data);
}

function Matches({ search }: { search: string }) {
  return useBoardCall('issue.list', { search, limit: 10 }, []).data?.map((one) => <option key={one.id} value={one.identifier}>{one.title}</option>);
}

/** Takes a name on Enter, and suggests some while it has the focus. */
function Adder({ label, onAdd, children }: { label: string; onAdd: (text: string) => Promise<unknown>; children: (text: string) => ReactNode }) {
  const [text, setText] = useState('');
  const [focused, setFocused] = useState(false);
  const list = useId();
  return (
    <form onSubmit={(event) => { event.preventDefault(); if (text.trim()) onAdd(text.trim()).then(() => setText(''), complain); }}>
      <input aria-label={label} placeholder={`${label}…`} list={list} value={text} autoCapitalize="off" autoComplete="off" enterKeyHint="done"
        onChange={(event) => setText(event.target.value)} onFocus={() => setFocused(true)} onBlur={() => setFocused(false)} />
      <datalist id={list}>{focused && children(text.trim())}</datalist>
    </form>
  );
}
