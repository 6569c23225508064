// Questions and approvals of every company, as their part of the list of needs.
import type { Pending } from '@berth/sdk';
import { lazy, Suspense, useState } from 'react';
import { berth } from '../../lib/berth.ts';
import { reportNeeds } from '../../lib/needs.ts';
import { Query } from '../../lib/query.ts';
import { href } from '../../lib/router.ts';
import { Age } from '../../ui/Age.tsx';
import { Badge } from '../../ui/Badge.tsx';
import { Button } from '../../ui/Button.tsx';

const PendingForm = lazy(async () => ({ default: (await import('../issue/PendingForm.tsx')).PendingForm }));

/** Later ones load their forms on a click. */
const openAtOnce = 10;

export function reportPending(): void {
  const pending = new Query((signal) => berth.call('board.pending', { allCompanies: true }, { signal }), ['issue.interaction.', 'approval.']);
  pending.subscribe(() => {
    const all = pending.get().data;
    if (!all) return;
    reportNeeds('board', all.map((one, i) => {
      const [title, to] = one.identifier ? [one.identifier, href('issues', one.identifier)] : ['An approval', href()];
      return {
        key: one.id, title, reason: one.title, since: one.createdAt, href: to, rank: 0, words: `${title} ${one.title} ${one.askedBy} ${one.type}`,
        view: <Waiting of={one} title={title} to={to} early={i < openAtOnce} />,
      };
    }));
  });
  pending.start();
}

function Waiting({ of, title, to, early }: { of: Pending; title: string; to: string; early: boolean }) {
  const [opened, setOpened] = useState(false);
  const brief = <p className="reason prose">{of.title}</p>;
  return (
    <li className="need pending card" data-tone="attention">
      <div className="row">
        <a className="name clip" href={to} data-item>{title}</a>
        <Badge tone="attention">{of.type === 'approval' ? 'approval' : 'question'}</Badge>
        <span className="grow" />
        <span className="age muted">waiting <Age since={of.createdAt} /></span>
      </div>
      {early || opened ? <Suspense fallback={brief}><PendingForm of={of} /></Suspense> : <>{brief}<footer><Button onClick={() => setOpened(true)}>Answer</Button></footer></>}
    </li>
  );
}
