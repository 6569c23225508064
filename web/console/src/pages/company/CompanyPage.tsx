// Who and what a company has: #/company, then the word of a kind, a row's id, and the key of a plugin's tab.
import type { Company } from '@berth/sdk';
import { Compass } from 'lucide-react';
import { useDeferredValue, useState } from 'react';
import { InCompany, outdates, useBoard } from '../../lib/board.tsx';
import { usePaged } from '../../lib/paged.ts';
import { useLoad } from '../../lib/query.ts';
import { href } from '../../lib/router.ts';
import { useSlots } from '../../plugins/registry.ts';
import { PluginLaunchers, PluginSlots, Slot } from '../../plugins/Slots.tsx';
import { Button } from '../../ui/Button.tsx';
import { Await, Note } from '../../ui/Note.tsx';
import { Page, Tabs } from '../../ui/Page.tsx';
import { audit, invites, members } from './access.tsx';
import { agents } from './agents.tsx';
import './company.css';
import { Facts } from './form.tsx';
import { Actions, Status, Table, type Column, type Kind, type Row } from './kind.tsx';
import { goals, projects, skills } from './plans.tsx';
import { routines } from './routines.tsx';

// Each is only ever given its own rows.
const kinds = [agents, routines, projects, goals, skills, members, invites, audit] as unknown as Kind<Row>[];

const pageSize = 100;

export function CompanyPage({ route: [word = 'agents', id, tab], company }: { route: string[]; company?: Company }) {
  const kind = kinds.find((one) => one.word === word);
  if (!kind) return <Note icon={Compass} title="There is no such page"><a className="link" href={href('company')}>Go to the agents</a></Note>;
  return <InCompany company={company}>{id && kind.show ? <One key={id} kind={kind} id={id} tab={tab} /> : <Many key={word} kind={kind} />}</InCompany>;
}

function Many({ kind }: { kind: Kind<Row> }) {
  const { company, call, can } = useBoard();
  const [typed, setTyped] = useState('');
  const search = useDeferredValue(typed.trim()) || undefined;
  const list = usePaged([company.id, kind.word, search], async (cursor, signal) => {
    const offset = Number(cursor ?? 0);
    const rows = (await call(kind.list, kind.whole ? {} : { limit: pageSize, offset, search }, signal)) as Row[];
    return { rows, nextCursor: !kind.whole && rows.length === pageSize ? String(offset + pageSize) : undefined };
  }, outdates(company.id, kind.on));
  const name: Column<Row> = ['Name', (row) => <a className="company-name" data-item href={href('company', kind.word, row.id)}>{kind.name(row)}</a>];
  const tools = (
    <>
      {kind.searched && <input type="search" aria-label="Search" placeholder="Search" value={typed} onChange={(event) => setTyped(event.target.value)} />}
      <Actions actions={kind.tools} row={undefined} />
    </>
  );
  return (
    <Page full title="Company" beside={<span className="muted clip">{company.name}</span>} actions={tools}>
      <Tabs tabs={kinds.filter((one) => can(one.list)).map((one) => ({ label: one.label, href: href('company', one.word), current: one === kind }))} />
      <div className="company-body">
        <Await of={list} what={`the ${kind.word}`}>{(pages) => (pages[0]?.rows.length
          ? <Table rows={pages.flatMap((page) => page.rows)} columns={kind.show ? [name, ...kind.columns] : kind.columns} actions={kind.show ? undefined : kind.actions} />
          : <Note icon={kind.icon} title={search ? 'Nothing matches' : 'None so far'}><p>{kind.about}</p></Note>
        )}</Await>
        {list.more && <Button onClick={list.more}>Show more</Button>}
      </div>
    </Page>
  );
}

function One({ kind, id, tab }: { kind: Kind<Row>; id: string; tab?: string }) {
  const { company, call } = useBoard();
  const live = useLoad([company.id, kind.word, id], (signal) => call(kind.show!, { id }, signal) as Promise<Row>, outdates(company.id, kind.on));
  return <Await of={live} what="it">{(row) => <Detail kind={kind} row={row} tab={tab} />}</Await>;
}

function Detail({ kind, row, tab }: { kind: Kind<Row>; row: Row; tab?: string }) {
  const { entityType, More } = kind;
  const where = { companyId: useBoard().company.id, entityType, entityId: row.id };
  const tabs = useSlots('detailTab', where).filter(() => entityType);
  const current = tabs.find((one) => one.key === tab);
  const title = <><a className="muted" href={href('company', kind.word)}>{kind.label} / </a>{kind.name(row)}</>;
  const actions = (
    <>
      {entityType && ['toolbarButton', 'contextMenuItem'].map((type) => <div key={type} className="plugin-toolbar"><PluginSlots type={type} {...where} /></div>)}
      {entityType && <PluginLaunchers zone="detailTab" {...where} />}
      <Actions actions={kind.actions} row={row} name={kind.name(row)} />
    </>
  );
  const link = (label: string, key?: string) => ({ label, href: href('company', kind.word, row.id, key ?? ''), current: key === current?.key });
  return (
    <Page full title={title} beside={<Status of={row.status} />} actions={actions}>
      {tabs.length > 0 && <Tabs tabs={[link('Overview'), ...tabs.map((one) => link(one.item.displayName, one.key))]} />}
      <div className="company-body">
        {current ? <Slot of={current} /> : <><Facts inputs={kind.facts ?? []} row={row} />{More && <More row={row} />}</>}
      </div>
    </Page>
  );
}
