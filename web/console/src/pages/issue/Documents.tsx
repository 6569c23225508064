// An issue's documents, each with its revisions.
import type { DocumentSummary, Issue } from '@berth/sdk';
import { FileText, History, Pencil, Plus, Trash2 } from 'lucide-react';
import { useState } from 'react';
import { useBoard, useBoardCall } from '../../lib/board.tsx';
import { go, href } from '../../lib/router.ts';
import { Age } from '../../ui/Age.tsx';
import { Button } from '../../ui/Button.tsx';
import { Dialog, Field, textOf } from '../../ui/Dialog.tsx';
import { Markdown } from '../../ui/Markdown.tsx';
import { Await, Note } from '../../ui/Note.tsx';
import { Menu } from '../board/menus.tsx';
import { Who } from '../board/parts.tsx';
import { Writer } from './Writer.tsx';

const changes = ['issue.document.'];

export const useDocuments = ({ id }: Issue) => useBoardCall('document.list', { issueId: id }, changes, id);

export function Documents({ issue, all, chosen }: { issue: Issue; all: DocumentSummary[]; chosen?: string }) {
  const { call, can } = useBoard();
  const [adding, setAdding] = useState(false);
  const current = all.find(({ key }) => key === chosen) ?? all[0];
  async function add(form: FormData) {
    const key = textOf(form, 'key');
    if (all.some((one) => one.key === key)) throw new Error(`There is a document with the key ${key} already.`);
    await call('document.put', { issueId: issue.id, key, title: textOf(form, 'title'), body: form.get('body') as string });
    go('issues', issue.identifier, 'documents', key);
  }
  const button = <Button icon={Plus} disabled={!can('document.put')} onClick={() => setAdding(true)}>New document</Button>;
  return (
    <div className="stack">
      {current ? (
        <>
          <nav className="chips issue-documents" aria-label="Documents">
            {all.map(({ key }) => <a key={key} className="button quiet" href={href('issues', issue.identifier, 'documents', key)} aria-current={key === current.key}><FileText />{key}</a>)}
            <span className="grow" />
            {button}
          </nav>
          <Document key={current.id} of={current} />
        </>
      ) : <Note icon={FileText} title="No documents"><p>Plans and reports are kept here, with their revisions.</p>{button}</Note>}
      {adding && (
        <Dialog title="New document" action="Add" onSubmit={add} onClose={() => setAdding(false)}>
          <div className="issue-pairs">
            <Field label="Key"><input name="key" required placeholder="plan" autoCapitalize="off" /></Field>
            <Field label="Title"><input name="title" placeholder="Optional" /></Field>
          </div>
          <Field label="Text"><textarea name="body" required rows={10} placeholder="Markdown" /></Field>
        </Dialog>
      )}
    </div>
  );
}

function Document({ of: { id, issueId, key, latestRevisionNumber: latest } }: { of: DocumentSummary }) {
  const { call, can } = useBoard();
  const [chosen, setChosen] = useState<number>();
  /** The revision that an edit began from, so that it cannot replace a later one unseen. */
  const [base, setBase] = useState<{ id: string; body: string }>();
  const [removing, setRemoving] = useState(false);
  const revisions = useBoardCall('document.revisions', { issueId, key }, changes, issueId).data ?? [];
  const shown = useBoardCall('document.show', { issueId, key, revision: chosen }, changes, issueId);
  const { data } = shown;
  const revision = revisions.find(({ revisionNumber }) => revisionNumber === (chosen ?? latest));
  const choices = revisions.map(({ revisionNumber: n }) => ({ id: String(n), name: `Revision ${n}` }));
  const disabled = !data || !can('document.put');
  const restore = () => call('document.put', { issueId, key, body: data!.body, title: data!.title ?? undefined, changeSummary: `Restored revision ${chosen}` }).then(() => setChosen(undefined));
  return (
    <article className="entry card issue-document">
      <header className="row">
        <h2 className="clip grow">{data?.title ?? key}</h2>
        {!base && (
          <>
            {choices.length > 1 && <Menu aria-label="Revision" of={choices} value={String(chosen ?? latest)} onChange={(n) => setChosen(Number(n) === latest ? undefined : Number(n))} />}
            {chosen ? <Button icon={History} disabled={disabled} onClick={restore}>Restore</Button>
              : <Button icon={Pencil} disabled={disabled} onClick={() => setBase({ id: data!.latestRevisionId, body: data!.body })}>Edit</Button>}
            <Button kind="quiet" icon={Trash2} title="Delete" disabled={!can('document.remove')} onClick={() => setRemoving(true)} />
          </>
        )}
      </header>
      {revision && (
        <p className="row muted">
          <Who agent={revision.createdByAgentId} user={revision.createdByUserId} /><Age since={revision.createdAt} /><span className="clip grow">{revision.changeSummary}</span>
        </p>
      )}
      {base ? (
        <Writer name={`document ${id} ${base.id}`} label="Text" action="Save" initial={base.body} onClose={() => setBase(undefined)}
          onSubmit={(body) => call('document.put', { issueId, key, body, baseRevisionId: base.id })}>
          {data && data.latestRevisionId !== base.id && <>Revision {latest} came after you began. <Button onClick={() => setBase({ ...base, id: data.latestRevisionId })}>Write over it</Button></>}
        </Writer>
      ) : <Await of={shown} what="the document">{({ body }) => <Markdown text={body} />}</Await>}
      {removing && (
        <Dialog title={`Delete ${key}?`} action="Delete" onSubmit={() => call('document.remove', { issueId, key })} onClose={() => setRemoving(false)}>
          <p>All its revisions go with it.</p>
        </Dialog>
      )}
    </article>
  );
}
