// The issues of one status, and the ways to move one to another.
import type { Issue, IssueListParams } from '@berth/sdk';
import { Link2, Plus } from 'lucide-react';
import { useEffect, useRef, useState, type DragEvent, type KeyboardEvent } from 'react';
import { outdates, useBoard, useBoardCall, type Board } from '../../lib/board.tsx';
import { explain } from '../../lib/errors.ts';
import { needs } from '../../lib/needs.ts';
import { usePaged } from '../../lib/paged.ts';
import { href } from '../../lib/router.ts';
import { useStore } from '../../lib/store.ts';
import { Badge } from '../../ui/Badge.tsx';
import { Button } from '../../ui/Button.tsx';
import { Await } from '../../ui/Note.tsx';
import { toast } from '../../ui/toast.tsx';
import { Assignee, issueChanges, Labels, Mark, priorities, RunBadge, statuses, type Term } from './parts.tsx';

const pageSize = 50;
const dragType = 'application/x-berth-issue';

/** The card that a key has moved, which takes the focus when it arrives. */
let arriving: string | undefined;

function move({ call }: Board, id: string, status: Term): void {
  call('issue.edit', { id, patch: { status: status.id } }).then(
    ({ identifier }) => toast(`Moved ${identifier} to ${status.name}`, 'good', { key: 'moved' }),
    (error) => toast(explain(error), 'bad'),
  );
}

export function Column({ status, filter, onAdd }: { status: Term; filter: IssueListParams; onAdd: () => void }) {
  const board = useBoard();
  const [over, setOver] = useState(false);
  const pages = usePaged(filter, async (cursor, signal) => {
    const offset = Number(cursor ?? 0);
    const found = await board.call('issue.list', { ...filter, status: status.id, offset, limit: pageSize + 1 }, signal);
    return { issues: found.slice(0, pageSize), nextCursor: found.length > pageSize ? String(offset + pageSize) : undefined };
  }, outdates(board.company.id, issueChanges));
  // One that is added between two pages pushes another into both.
  const issues = [...new Map(pages.data?.flatMap((page) => page.issues).map((one) => [one.id, one])).values()];

  // A column keeps its width while another filter loads.
  const [empty, setEmpty] = useState(true);
  if (pages.data && empty !== (issues.length === 0)) setEmpty(!empty);

  function hover(event: DragEvent) {
    if (!event.dataTransfer.types.includes(dragType)) return;
    event.preventDefault();
    setOver(true);
  }
  function drop(event: DragEvent) {
    event.preventDefault();
    setOver(false);
    const id = event.dataTransfer.getData(dragType);
    if (!issues.some((one) => one.id === id)) move(board, id, status);
  }
  return (
    <section className="board-column" aria-label={status.name} data-over={over || undefined} data-empty={empty || undefined}
      onDragEnter={hover} onDragOver={hover} onDragLeave={() => setOver(false)} onDrop={drop}>
      <header className="row">
        <Mark of={statuses} id={status.id} />
        <h2 className="clip">{status.name}</h2>
        <span className="muted grow">{issues.length || ''}{pages.more && '+'}</span>
        {board.can('issue.add') && <Button kind="quiet" icon={Plus} title={`Add to ${status.name}`} onClick={onAdd} />}
      </header>
      <Await of={pages} what="the issues">{() => (
        <ul>
          {issues.map((issue) => <Card key={issue.id} issue={issue} />)}
          {pages.more && <li><Button kind="quiet" onClick={pages.more}>Show more</Button></li>}
        </ul>
      )}</Await>
    </section>
  );
}

/** Gives the focus to the nearest card in the next column that has any. */
function across(card: HTMLElement, by: number): void {
  const columns = [...document.querySelectorAll('.board-column:has([data-item])')];
  const cards = columns[columns.findIndex((one) => one.contains(card)) + by]?.querySelectorAll<HTMLElement>('[data-item]') ?? [];
  const distance = (other: HTMLElement) => Math.abs(other.getBoundingClientRect().y - card.getBoundingClientRect().y);
  [...cards].sort((a, b) => distance(a) - distance(b))[0]?.focus();
}

const sideways: Record<string, number | undefined> = { h: -1, ArrowLeft: -1, l: 1, ArrowRight: 1 };

function Running({ id }: { id: string }) {
  const { data } = useBoardCall('run.show', { id }, ['agent.run.'], id);
  return data && <RunBadge run={data} />;
}

function Card({ issue }: { issue: Issue }) {
  const board = useBoard();
  const link = useRef<HTMLAnchorElement>(null);
  const [to, movable, here] = [href('issues', issue.identifier), board.can('issue.edit'), `${issue.id} ${issue.status}`];
  const waits = useStore(needs).some((need) => need.href === to);
  const project = board.projects.find(({ id }) => id === issue.projectId);
  const blockers = issue.blockedByIssueIds.length;
  useEffect(() => {
    if (arriving !== here) return;
    arriving = undefined;
    link.current?.focus();
  }, [here]);

  function press(event: KeyboardEvent<HTMLElement>) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const [by, status] = [sideways[event.key], statuses[Number(event.key) - 1]];
    if (by) {
      event.preventDefault();
      across(event.currentTarget, by);
    } else if (status && movable && status.id !== issue.status) {
      arriving = `${issue.id} ${status.id}`;
      move(board, issue.id, status);
    }
  }
  return (
    <li>
      <a ref={link} className="board-card card" href={to} data-item draggable={movable} onKeyDown={press}
        onDragStart={(event) => event.dataTransfer.setData(dragType, issue.id)}>
        <span className="row">
          <span className="identifier">{issue.identifier}</span>
          <span className="muted clip grow">{project?.name}</span>
          {waits ? <Badge tone="attention">needs you</Badge> : issue.checkoutRunId && <Running id={issue.checkoutRunId} />}
          {issue.priority !== 'medium' && <Mark of={priorities} id={issue.priority} />}
        </span>
        <b className="prose">{issue.title}</b>
        <span className="chips">
          <Assignee issue={issue} />
          {blockers > 0 && <span className="who" title="Blockers"><Link2 />{blockers}</span>}
          <Labels ids={issue.labelIds} />
        </span>
      </a>
    </li>
  );
}
