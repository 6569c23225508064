// An issue's comments, questions and approvals, oldest first.
import type { Comment, Issue } from '@berth/sdk';
import { Ellipsis } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { outdates, useBoard, useBoardCall } from '../../lib/board.tsx';
import { useLoad } from '../../lib/query.ts';
import { useLaunchers, useSlots, type Where } from '../../plugins/registry.ts';
import { PluginSlots } from '../../plugins/Slots.tsx';
import { Age } from '../../ui/Age.tsx';
import { Badge, type Tone } from '../../ui/Badge.tsx';
import { Button } from '../../ui/Button.tsx';
import { Markdown } from '../../ui/Markdown.tsx';
import { Await } from '../../ui/Note.tsx';
import { Who, type Someone } from '../board/parts.tsx';
import { ApprovalBody } from './Decision.tsx';
import { InteractionBody } from './Interaction.tsx';
import { Writer } from './Writer.tsx';

const atOnce = 50;

/** Comments never change, so only the new ones are read. */
function useComments({ id: issueId, companyId }: Issue) {
  const { call } = useBoard();
  const known: Comment[] = []; // useLoad keeps the first load function, and so this array
  return useLoad(issueId, async (signal) => {
    for (let page; !page || page.length === atOnce; known.push(...page)) page = await call('issue.comments', { issueId, offset: known.length, limit: atOnce }, signal);
    return [...known];
  }, outdates(companyId, ['issue.comment.'], (change) => change.entityId === issueId));
}

export function Thread({ issue, where }: { issue: Issue; where: Where }) {
  const { call, can } = useBoard();
  const issueId = issue.id;
  const comments = useComments(issue);
  const asked = useBoardCall('interaction.list', { issueId }, ['issue.interaction.'], issueId).data ?? [];
  const approvals = useBoardCall('approval.list', { issueId }, ['approval.']).data ?? [];
  const [shown, setShown] = useState(atOnce);
  const entries = [
    ...(comments.data ?? []).map((one) => ({ ...one, status: '', view: <Said key={one.id} comment={one} where={where} /> })),
    ...asked.map((one) => ({ ...one, view: (
      <Asked key={one.id} of={one} by={{ agent: one.createdByAgentId, user: one.createdByUserId }} verb="asks" settler={one.resolvedByUserId}><InteractionBody asked={one} /></Asked>
    ) })),
    ...approvals.map((one) => ({ ...one, view: (
      <Asked key={one.id} of={one} by={{ agent: one.requestedByAgentId, user: one.requestedByUserId }} verb="asks for approval" settler={one.decidedByUserId}><ApprovalBody approval={one} /></Asked>
    ) })),
  ].sort((a, b) => Date.parse(a.createdAt) - Date.parse(b.createdAt));
  return (
    <section className="stack issue-thread" aria-label="Thread">
      {entries.length > shown && <Button kind="quiet" onClick={() => setShown(shown + atOnce)}>Show earlier</Button>}
      <Await of={comments} what="the comments">{() => entries.filter(({ status }, i) => status === 'pending' || i >= entries.length - shown).map(({ view }) => view)}</Await>
      {can('issue.comment') && (
        <Writer name={`comment ${issueId}`} label="Write a comment" action="Comment" onSubmit={(body) => call('issue.comment', { issueId, body })}>
          {issue.assigneeAgentId && !issue.completedAt && !issue.cancelledAt && issue.status !== 'backlog' && 'A comment wakes its agent.'}
        </Writer>
      )}
    </section>
  );
}

function Said({ comment, where }: { comment: Comment; where: Where }) {
  const { authorAgentId: agent, authorUserId: user, authorPlugin: plugin } = comment;
  const about = { ...where, entityType: 'comment', entityId: comment.id, parentEntityId: comment.issueId };
  const hasMenu = useSlots('commentContextMenuItem', about).length + useLaunchers('commentContextMenuItem', about).length > 0;
  const [open, setOpen] = useState(false);
  return (
    <article className="entry card" data-author={comment.authorType}>
      <header className="row">
        <b><Who {...{ agent, user, plugin }} /></b>
        {plugin && (agent ?? user) && <span className="muted clip">through {plugin}</span>}
        <span className="muted grow"><Age since={comment.createdAt} /></span>
        {hasMenu && <Button kind="quiet" icon={Ellipsis} title="Plugins’ actions" aria-expanded={open} onClick={() => setOpen(!open)} />}
      </header>
      {open && <div className="plugin-toolbar"><PluginSlots type="commentContextMenuItem" {...about} /></div>}
      <Markdown text={comment.body} />
      <PluginSlots type="commentAnnotation" {...about} />
    </article>
  );
}

const tones: Record<string, Tone | undefined> = { pending: 'attention', answered: 'good', accepted: 'good', approved: 'good', rejected: 'bad' };

function Asked({ of, by, verb, settler, children }: { of: { status: string; createdAt: string }; by: Someone; verb: string; settler: string | null; children: ReactNode }) {
  const pending = of.status === 'pending';
  return (
    <article className="entry card" data-pending={pending || undefined}>
      <header className="row">
        <b><Who {...by} /></b>
        <span className="muted clip grow">{verb} · <Age since={of.createdAt} /></span>
        <Badge tone={tones[of.status]}>{pending ? 'needs you' : of.status}{settler && <> by <Who user={settler} /></>}</Badge>
      </header>
      {children}
    </article>
  );
}
