// Agents, and their runs.
import type { Agent, Run } from '@berth/sdk';
import { Bot, Pause, Play, Send } from 'lucide-react';
import { useBoardCall } from '../../lib/board.tsx';
import { href } from '../../lib/router.ts';
import { Await } from '../../ui/Note.tsx';
import { Spent } from '../issue/Runs.tsx';
import { Grants } from './access.tsx';
import type { Input } from './form.tsx';
import { ago, Section, status, Table, type Action, type Column, type Kind } from './kind.tsx';
import { add, edit, remove } from './verbs.ts';

const command: Input = { name: 'command', label: 'Command', type: 'words', required: true, hint: 'Such as claude or codex. Quotes work as in a shell, but nothing is expanded.' };
const role: Input = { name: 'role', label: 'Role', options: ['general', 'engineer', 'designer', 'pm', 'qa', 'devops', 'researcher', 'security', 'ceo', 'cto', 'cmo', 'cfo'] };
const fields: Input[] = [
  { name: 'name', label: 'Name', required: true },
  command,
  { name: 'instructions', label: 'Instructions', type: 'text' },
  { name: 'skillIds', label: 'Skills', type: 'some', options: 'skill' },
  { name: 'headless', label: 'Headless', type: 'flag' },
  { name: 'kind', label: 'Kind', options: ['claude', 'codex', 'acp', 'none'], hint: 'By default it is guessed from the command.' },
  { name: 'maxRuns', label: 'Runs at once', type: 'number' },
  role,
  { name: 'secrets', label: 'Secrets', type: 'words', hint: 'The names of those that it gets as variables.' },
  { name: 'sandbox', label: 'Sandbox', type: 'json', hint: 'Empty for none, or options such as {"allow": ["api.anthropic.com"]}.' },
  { name: 'title', label: 'Title' },
  { name: 'reportsTo', label: 'Reports to', options: 'agent' },
];

const works = (agent: Agent) => agent.status !== 'paused' && agent.status !== 'terminated';

export const agents: Kind<Agent> = {
  word: 'agents', label: 'Agents', icon: Bot, entityType: 'agent', list: 'agent.list', show: 'agent.show', on: ['agent.'],
  about: 'An agent is a named way to launch a session. Assigning an issue to one starts it.',
  name: (agent) => agent.name,
  columns: [status, ['Last run', (agent) => ago(agent.lastHeartbeatAt)], role, command],
  facts: [{ name: 'pauseReason', label: 'Paused because' }, { name: 'runsAs', label: 'Runs as', options: 'agent' }, ...fields.slice(1)],
  tools: [add('agent', fields)],
  actions: [
    { label: 'Invoke', icon: Send, kind: 'primary', when: works, method: 'agent.invoke', inputs: [{ name: 'prompt', label: 'Prompt', type: 'text', required: true }] },
    { label: 'Pause', icon: Pause, when: works, method: 'agent.pause' },
    { label: 'Resume', icon: Play, kind: 'primary', when: (agent) => agent.status === 'paused', method: 'agent.resume' },
    { ...edit('agent', []), inputs: (agent) => fields.filter((one) => one !== command || agent.command.length > 0) }, // a plugin's has none
    remove('agent', 'It is terminated for good, and its runs are cancelled. Its history stays.'),
  ],
  More: ({ row }) => <><Runs row={row} /><Grants principalId={row.id} /></>,
};

const shownRuns = 100;

export function IssueLink({ id }: { id: string }) {
  const issue = useBoardCall('issue.show', { id }, ['issue.updated'], id).data;
  return <a className="link" href={href('issues', issue?.identifier ?? id)}>{issue && `${issue.identifier} ${issue.title}`}</a>;
}

const runColumns: Column<Run>[] = [
  ['Task', (run) => (
    <>
      {run.issueId ? <IssueLink id={run.issueId} /> : <span className="prose">{run.prompt}</span>}
      <span className={`prose ${run.status === 'failed' ? 'problem' : 'muted'}`} title={run.error ?? run.answer ?? undefined}>{run.error ?? run.answer}</span>
    </>
  )],
  status,
  ['Session', (run) => run.sessionId && <a className="link" href={href('session', run.sessionId)}>Open</a>],
  ['Queued', (run) => ago(run.createdAt)],
  ['Spent', (run) => <Spent usage={run.usage} />],
];
const cancel: Action<Run> = { label: 'Cancel', when: (run) => !run.finishedAt, method: 'run.cancel' };

function Runs({ row }: { row: Agent }) {
  const runs = useBoardCall('run.list', { agentId: row.id, limit: shownRuns }, ['agent.run.'], row.id);
  const spent = <span className="muted"><Spent usage={runs.data?.map((run) => run.usage) ?? []} /></span>;
  return (
    <Section title={runs.data?.length === shownRuns ? `The newest ${shownRuns} runs` : 'Runs'} beside={spent}>
      <Await of={runs} what="the runs">{(rows) => <Table rows={rows} columns={runColumns} actions={[cancel]} empty="It has not run yet." />}</Await>
    </Section>
  );
}
