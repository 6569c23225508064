// One issue, with a tab for each way to look at it.
import type { Issue } from '@berth/sdk';
import { MessageCircleQuestion, Play } from 'lucide-react';
import { useEffect, type ReactNode } from 'react';
import { InCompany, useBoard, useBoardCall } from '../../lib/board.tsx';
import { chooseCompany, companies, withPrefix } from '../../lib/company.ts';
import { needs } from '../../lib/needs.ts';
import { go, href } from '../../lib/router.ts';
import { useStore } from '../../lib/store.ts';
import { useSlots, type Where } from '../../plugins/registry.ts';
import { PluginLaunchers, PluginSlots, Slot } from '../../plugins/Slots.tsx';
import { Button } from '../../ui/Button.tsx';
import { Await } from '../../ui/Note.tsx';
import { Page, Tabs } from '../../ui/Page.tsx';
import { toast } from '../../ui/toast.tsx';
import { BoardPage } from '../board/BoardPage.tsx';
import { issueChanges, Mark, RunBadge, statuses } from '../board/parts.tsx';
import { Documents, useDocuments } from './Documents.tsx';
import { Overview } from './Overview.tsx';
import { RunDiff, Runs, RunTerminal, useRuns } from './Runs.tsx';
import './issue.css';

export function IssuePage({ route: [id, ...rest] }: { route: string[] }) {
  // An identifier names its company. An id is looked for in the current one.
  const company = withPrefix(useStore(companies).data ?? [], id?.replace(/-\d+$/, ''));
  const prefix = company?.issuePrefix;
  useEffect(() => void (prefix && chooseCompany(prefix)), [prefix]);
  if (!id || id === 'new') return <BoardPage key={id} opening={id ? { projectId: rest[0] } : undefined} />;
  return <InCompany company={company}><Finder key={id} id={id} route={rest} /></InCompany>;
}

function Finder({ id, route }: { id: string; route: string[] }) {
  return <Await of={useBoardCall('issue.show', { id }, issueChanges)} what="the issue">{(issue) => <Found issue={issue} route={route} />}</Await>;
}

const counted = (title: string, items?: unknown[]) => <>{title} {!!items?.length && <span className="identifier">{items.length}</span>}</>;

function Found({ issue, route: [tabName, part] }: { issue: Issue; route: string[] }) {
  const { call, can } = useBoard();
  const [runs, documents] = [useRuns(issue), useDocuments(issue)];
  const where: Where = { companyId: issue.companyId, entityType: 'issue', entityId: issue.id, projectId: issue.projectId ?? undefined };
  const padded = (view: ReactNode) => <div className="issue-tab">{view}</div>;
  const thread = { name: 'thread', title: 'Thread', view: <Overview issue={issue} runs={runs.data ?? []} where={where} /> };
  const tabs = [
    thread,
    { name: 'documents', title: counted('Documents', documents.data), view: padded(<Await of={documents} what="the documents">{(all) => <Documents issue={issue} all={all} chosen={part} />}</Await>) },
    { name: 'terminal', title: 'Terminal', view: <Await of={runs} what="the runs">{(all) => <RunTerminal runs={all} chosen={part} />}</Await> },
    { name: 'diff', title: 'Diff', view: <div className="session-tab"><RunDiff issue={issue} /></div> },
    { name: 'runs', title: counted('Runs', runs.data), view: padded(<Await of={runs} what="the runs">{(all) => <Runs issue={issue} runs={all} />}</Await>) },
    ...useSlots('detailTab', where).map((one) => ({ name: one.key, title: one.item.displayName, view: padded(<Slot of={one} />) })),
  ];
  const tab = tabs.find((one) => one.name === tabName) ?? thread;
  const active = runs.data?.findLast((run) => !run.finishedAt);
  const asks = useStore(needs).some((need) => need.href === href('issues', issue.identifier));

  function showQuestion() {
    if (tab !== thread) go('issues', issue.identifier);
    document.querySelector('.entry[data-pending]')?.scrollIntoView({ block: 'center' });
  }
  async function wake() {
    const [wakeup] = await call('issue.wake', { issues: [issue.id] });
    if (!wakeup?.queued) toast(`No run was queued: ${wakeup?.why}`, 'attention');
  }
  const actions = (
    <>
      <div className="plugin-toolbar">
        <PluginSlots type="toolbarButton" {...where} />
        <PluginSlots type="contextMenuItem" {...where} />
        <PluginLaunchers zone="detailTab" {...where} />
      </div>
      {asks && <Button className="issue-asks" icon={MessageCircleQuestion} onClick={showQuestion}>Needs you</Button>}
      {active && <a className="row" href={href('issues', issue.identifier, active.sessionId ? 'terminal' : 'runs')}><RunBadge run={active} /></a>}
      {!active && issue.assigneeAgentId && <Button icon={Play} disabled={!can('issue.wake')} onClick={wake}>Run</Button>}
    </>
  );
  const title = <span className="row"><Mark of={statuses} id={issue.status} />{issue.identifier}</span>;
  return (
    <Page full title={title} beside={tab !== thread && <span className="issue-beside muted clip">{issue.title}</span>} actions={actions}>
      <Tabs tabs={tabs.map((one) => ({ label: one.title, href: href('issues', issue.identifier, one.name), current: one === tab }))} />
      {tab.view}
    </Page>
  );
}
