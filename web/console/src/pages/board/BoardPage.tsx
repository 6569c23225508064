// A company's issues, in a column for each status.
import { Plus, Search } from 'lucide-react';
import { useState } from 'react';
import { InCompany, useBoard } from '../../lib/board.tsx';
import { href } from '../../lib/router.ts';
import { Store, useStore } from '../../lib/store.ts';
import { Button } from '../../ui/Button.tsx';
import { Page } from '../../ui/Page.tsx';
import { Column } from './Column.tsx';
import { AssigneeMenu, Menu, useAssignment } from './menus.tsx';
import { NewIssue, type Draft } from './NewIssue.tsx';
import { statuses } from './parts.tsx';

const everything = { search: '', project: '', assignee: '', label: '' };

/** Each company's filter, which outlasts a visit to an issue. */
const filters = new Store<Record<string, typeof everything>>({});

/** With opening, it starts with the form of a new issue. */
export function BoardPage({ opening }: { route?: string[]; opening?: Draft }) {
  return <InCompany><Board opening={opening} /></InCompany>;
}

function Board({ opening }: { opening?: Draft }) {
  const { company, projects, labels, can } = useBoard();
  const assignment = useAssignment();
  const [draft, setDraft] = useState(opening);
  const filter = useStore(filters)[company.id] ?? everything;
  const set = (change: Partial<typeof everything>) => filters.set({ ...filters.get(), [company.id]: { ...filter, ...change } });
  const add = (status?: string) => setDraft({ status, projectId: filter.project });
  const search = filter.search.trim();
  const params = {
    search, projectId: filter.project, label: filter.label, ...assignment(filter.assignee),
    surfaceVisibility: search ? undefined : 'default', // what plugins do for themselves shows only in a search
  };
  const actions = (
    <>
      <label className="search">
        <Search />
        <input type="search" aria-label="Search issues" placeholder="Search" value={filter.search} autoCapitalize="off" spellCheck={false}
          onChange={(event) => set({ search: event.target.value })}
          onKeyDown={(event) => event.key === 'Enter' && document.querySelector<HTMLElement>('main [data-item]')?.click()} />
      </label>
      <Button kind="primary" icon={Plus} aria-label="New issue" disabled={!can('issue.add')} onClick={() => add()}><span className="wide-only">New issue</span></Button>
    </>
  );
  function close() {
    setDraft(undefined);
    if (opening) location.replace(href('board'));
  }
  return (
    <Page full title="Board" actions={actions}>
      <div className="board-filters row">
        <Menu aria-label="Of project" of={projects} none="Any project" value={filter.project} onChange={(project) => set({ project })} />
        <AssigneeMenu aria-label="Assigned to" none="Anyone" value={filter.assignee} onChange={(assignee) => set({ assignee })} />
        <Menu aria-label="With label" of={labels} none="Any label" value={filter.label} onChange={(label) => set({ label })} />
        {Object.values(filter).some(Boolean) && <Button kind="quiet" onClick={() => set(everything)}>Clear</Button>}
        {can('issue.edit') && <span className="board-hint muted clip wide-only">Drag a card, or press <kbd>1</kbd> to <kbd>7</kbd> on it</span>}
      </div>
      <div className="board">
        {statuses.map((status) => <Column key={status.id} status={status} filter={params} onAdd={() => add(status.id)} />)}
      </div>
      {draft && <NewIssue draft={draft} onClose={close} />}
    </Page>
  );
}
