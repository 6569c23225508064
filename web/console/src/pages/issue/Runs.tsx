// An issue's runs: what they cost, the terminal of one, and what they have changed.
import type { Issue, Run, Session, Usage } from '@berth/sdk';
import { GitBranch, Play, Square, SquareTerminal, Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { useBoard, useBoardCall } from '../../lib/board.tsx';
import { href } from '../../lib/router.ts';
import { useSessions } from '../../lib/sessions.ts';
import { Terminal } from '../../terminal/Terminal.tsx';
import { Age } from '../../ui/Age.tsx';
import { Button } from '../../ui/Button.tsx';
import { Await, Note } from '../../ui/Note.tsx';
import { RunBadge, Who } from '../board/parts.tsx';
import { Changes } from '../session/Changes.tsx';
import { Reason } from '../session/Reason.tsx';
import '../session/session.css';

export const useRuns = ({ id }: Issue) => useBoardCall('run.list', { issueId: id }, ['agent.run.'], id);

const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });

/** The sum of some usages. It shows nothing that the agents did not report. */
export function Spent({ usage }: { usage: Usage | Usage[] }) {
  const sum = (key: keyof Usage) => [usage].flat().reduce((total, one) => total + one[key], 0);
  const [input, cached, output, cost] = [sum('inputTokens'), sum('cachedInputTokens'), sum('outputTokens'), sum('costUsd')];
  const tokens = input + cached + output;
  const words = [cost > 0 && (cost < 0.01 ? '<$0.01' : `$${cost.toFixed(2)}`), tokens > 0 && `${compact.format(tokens)} tokens`].filter(Boolean);
  return words.length > 0 && <span title={`${input} in, ${cached} cached, ${output} out`}>{words.join(' · ')}</span>;
}

function took({ startedAt, finishedAt }: Run): string {
  if (!startedAt || !finishedAt) return '';
  const seconds = Math.round((Date.parse(finishedAt) - Date.parse(startedAt)) / 1000);
  return seconds < 60 ? `took ${seconds}s` : `took ${Math.floor(seconds / 60)}m ${seconds % 60}s`;
}

const NoRun = () => <Note icon={Play} title="No run has started"><p>Assigning this issue to an agent queues one.</p></Note>;

export function Runs({ issue, runs }: { issue: Issue; runs: Run[] }) {
  const { call, can } = useBoard();
  if (runs.length === 0) return <NoRun />;
  return (
    <ul className="issue-rows card" aria-label="Runs">
      {runs.map((run) => (
        <li key={run.id} className="issue-run">
          <div className="row">
            <RunBadge run={run} />
            <b><Who agent={run.agentId} /></b>
            <span className="muted"><Age since={run.createdAt} /> ago</span>
            <span className="muted">{took(run)}</span>
            <span className="grow" />
            <Spent usage={run.usage} />
            {run.sessionId && <a className="button quiet" href={href('issues', issue.identifier, 'terminal', run.id)} aria-label="Its terminal"><SquareTerminal /></a>}
            {!run.finishedAt && <Button icon={Square} disabled={!can('run.cancel') || !!run.ending} onClick={() => call('run.cancel', { id: run.id })}>Cancel</Button>}
          </div>
          <p className="muted prose">Woken: {run.reasons.join('; ')}</p>
          {run.error && <p className="problem prose">{run.error}</p>}
          {run.answer && <p className="prose">{run.answer}</p>}
        </li>
      ))}
    </ul>
  );
}

function OfSession({ id, children }: { id: string; children: (session: Session) => ReactNode }) {
  return (
    <Await of={useSessions()} what="the session">{(all) => {
      const session = all.find((one) => one.id === id);
      return session ? children(session) : <Note icon={Trash2} title="Its session is gone" />;
    }}</Await>
  );
}

export function RunTerminal({ runs, chosen }: { runs: Run[]; chosen?: string }) {
  const id = runs.find((run) => run.sessionId && (chosen ?? run.id) === run.id)?.sessionId;
  return id ? <OfSession id={id}>{(session) => <><Reason session={session} /><Terminal session={session} /></>}</OfSession> : <NoRun />;
}

export function RunDiff({ issue: { executionWorkspaceId: id } }: { issue: Issue }) {
  return id ? <WorkspaceDiff id={id} /> : <NoRun />;
}

function WorkspaceDiff({ id }: { id: string }) {
  return (
    <Await of={useBoardCall('workspace.show', { id }, ['workspace.'], id)} what="the workspace">{({ sessionId, branchName, sandboxId, path }) => (
      branchName ?? sandboxId ? <OfSession id={sessionId}>{(session) => <Changes session={session} />}</OfSession> : (
        <Note icon={GitBranch} title="This issue has no branch">
          <p>Its runs work in <code>{path}</code>. An issue gets a branch if its project is in a git repository.</p>
        </Note>
      )
    )}</Await>
  );
}
