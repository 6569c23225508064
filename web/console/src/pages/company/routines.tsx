// Routines, and what came of each firing.
import type { Routine, RoutineRun, RoutineTrigger } from '@berth/sdk';
import { Pause, Play, Repeat, Zap } from 'lucide-react';
import { useBoardCall } from '../../lib/board.tsx';
import { Await } from '../../ui/Note.tsx';
import { IssueLink } from './agents.tsx';
import type { Input } from './form.tsx';
import { ago, Section, status, Table, when, type Column, type Kind } from './kind.tsx';
import { add, becomes, edit, remove } from './verbs.ts';

const writeTrigger = ({ enabled, cronExpression, timezone, label }: RoutineTrigger) =>
  [enabled === false && 'off', cronExpression, timezone, label && `# ${label}`].filter(Boolean).join(' ');

function readTrigger(line: string): RoutineTrigger {
  const [, off, cronExpression = '', timezone, label] = /^(off\s+)?(.*?)(?:\s+([a-z]\S*))?(?:\s*#\s*(.*))?$/i.exec(line) ?? [];
  return { cronExpression, timezone, label, enabled: !off };
}

const schedule: Input = {
  name: 'triggers', label: 'Schedule', type: 'text',
  hint: 'A cron expression on each line, such as 0 9 * * 1 Europe/Berlin. One that starts with off never fires.',
  codec: {
    write: (triggers) => (triggers as RoutineTrigger[]).map(writeTrigger).join('\n'),
    read: (text) => text.split('\n').map((line) => line.trim()).filter(Boolean).map(readTrigger),
  },
};
const assignee: Input = { name: 'assigneeAgentId', label: 'Agent', options: 'agent' };
const fields: Input[] = [
  { name: 'title', label: 'Title', required: true },
  { name: 'description', label: 'Description', type: 'text', hint: 'Its issues get this and the title, with each {{variable}} filled in.' },
  schedule, assignee,
  { name: 'projectId', label: 'Project', options: 'project' },
  { name: 'priority', label: 'Priority', options: ['critical', 'high', 'medium', 'low'] },
  { name: 'concurrencyPolicy', label: 'Concurrency', options: ['coalesce_if_active', 'skip_if_active', 'always_enqueue'] },
  { name: 'catchUpPolicy', label: 'Catching up', options: ['skip_missed', 'enqueue_missed_with_cap'] },
  { name: 'variables', label: 'Variables', type: 'json', hint: 'On a schedule each needs a default: [{"name": "area", "defaultValue": "docs"}].' },
];

const variables = (routine: Routine): Input[] => routine.variables.map(({ name, label, type, options, required, defaultValue }) => ({
  name, label: label ?? name, options: type === 'boolean' ? ['true', 'false'] : options?.length ? options : undefined,
  type: type === 'textarea' ? 'text' : 'line', required: required !== false && (defaultValue ?? undefined) === undefined,
}));

export const routines: Kind<Routine> = {
  word: 'routines', label: 'Routines', icon: Repeat, list: 'routine.list', show: 'routine.show', on: ['routine.'],
  about: 'A routine opens an issue on a schedule, or when you run it.',
  name: (routine) => routine.title,
  columns: [status, ['Next', (routine) => when(routine.nextRunAt)], schedule, assignee, ['Last', (routine) => ago(routine.lastTriggeredAt)]],
  facts: fields.slice(1),
  tools: [add('routine', fields)],
  actions: [
    { label: 'Run now', icon: Zap, kind: 'primary', inputs: variables, method: 'routine.run', params: ({ id }, values) => ({ id, variables: values }) },
    { label: 'Pause', icon: Pause, when: (one) => one.status === 'active', ...becomes('routine', 'paused') },
    { label: 'Resume', icon: Play, when: (one) => one.status !== 'active', ...becomes('routine', 'active') },
    edit('routine', fields),
    remove('routine', 'It is deleted, with its history. Its issues stay.'),
  ],
  More: History,
};

const columns: Column<RoutineRun>[] = [
  ['Issue', (run) => <>{run.linkedIssueId && <IssueLink id={run.linkedIssueId} />}<span className="prose muted">{run.failureReason}</span></>],
  status,
  ['When', (run) => when(run.triggeredAt)],
  { name: 'source', label: 'By' },
];

function History({ row }: { row: Routine }) {
  const runs = useBoardCall('routine.runs', { routineId: row.id, limit: 100 }, ['routine.']);
  return (
    <Section title="History" beside={row.nextRunAt && <span className="muted">Next on {when(row.nextRunAt)}</span>}>
      <Await of={runs} what="its history">{(rows) => <Table rows={rows} columns={columns} empty="It has not run yet." />}</Await>
    </Section>
  );
}
