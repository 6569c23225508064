// An issue's first tab: what it is, what belongs to it, and its thread.
import type { ExternalObject, Issue, Run } from '@berth/sdk';
import { Pencil, Plus, RefreshCw } from 'lucide-react';
import { useState } from 'react';
import { useBoard, useBoardCall } from '../../lib/board.tsx';
import type { Where } from '../../plugins/registry.ts';
import { PluginSlots } from '../../plugins/Slots.tsx';
import { Badge, type Tone } from '../../ui/Badge.tsx';
import { Button } from '../../ui/Button.tsx';
import { Dialog, Field } from '../../ui/Dialog.tsx';
import { Markdown } from '../../ui/Markdown.tsx';
import { NewIssue } from '../board/NewIssue.tsx';
import { Assignee, issueChanges, IssueLink } from '../board/parts.tsx';
import { Attach, Attachments } from './Attachments.tsx';
import { Properties } from './Properties.tsx';
import { Thread } from './Thread.tsx';

export function Overview({ issue, runs, where }: { issue: Issue; runs: Run[]; where: Where }) {
  const { can } = useBoard();
  const [dialog, setDialog] = useState<'edit' | 'child'>();
  const close = () => setDialog(undefined);
  return (
    <div className="issue-overview">
      <div className="issue-head stack">
        <h2 className="prose">{issue.title}</h2>
        {issue.description && <Markdown text={issue.description} />}
        <Objects issue={issue} />
        <div className="issue-tools row">
          <Button kind="quiet" icon={Pencil} disabled={!can('issue.edit')} onClick={() => setDialog('edit')}>Edit</Button>
          <Button kind="quiet" icon={Plus} disabled={!can('issue.add')} onClick={() => setDialog('child')}>Sub-issue</Button>
          <Attach issue={issue} />
        </div>
        <Children issue={issue} />
        <Attachments issue={issue} />
        <PluginSlots type="taskDetailView" {...where} />
      </div>
      <Thread issue={issue} where={where} />
      <Properties issue={issue} runs={runs} />
      {dialog === 'edit' && <Edit issue={issue} onClose={close} />}
      {dialog === 'child' && <NewIssue draft={{ parent: issue }} onClose={close} />}
    </div>
  );
}

/** It sends only the fields that the user changed, and says so if another has changed the issue meanwhile. */
function Edit({ issue, onClose }: { issue: Issue; onClose: () => void }) {
  const { call } = useBoard();
  const [before] = useState(issue);
  const names = ['title', 'description'] as const;
  const save = (form: FormData) => call('issue.edit', {
    id: issue.id,
    patch: Object.fromEntries(names.filter((name) => form.get(name) !== (before[name] ?? '')).map((name) => [name, form.get(name) || null])),
  });
  return (
    <Dialog title={`Edit ${issue.identifier}`} action="Save" onSubmit={save} onClose={onClose}>
      <Field label="Title"><input name="title" required autoComplete="off" defaultValue={before.title} /></Field>
      <Field label="Description"><textarea name="description" rows={12} placeholder="Markdown" defaultValue={before.description ?? ''} /></Field>
      {names.map((name) => issue[name] !== before[name] && <p key={name} className="problem">Someone has changed the {name} since you began. An edit of it would replace theirs.</p>)}
    </Dialog>
  );
}

function Children({ issue }: { issue: Issue }) {
  const children = useBoardCall('issue.list', { parentId: issue.id }, issueChanges).data ?? [];
  return children.length > 0 && (
    <section aria-label="Sub-issues">
      <h3>Sub-issues · {children.filter((one) => one.status === 'done').length} of {children.length} done</h3>
      <ul className="issue-rows card">
        {children.toReversed().map((one) => <li key={one.id} className="row"><IssueLink issue={one} /><span className="muted"><Assignee issue={one} /></span></li>)}
      </ul>
    </section>
  );
}

const tones: Record<string, Tone | undefined> = { info: 'info', success: 'good', warning: 'attention', danger: 'bad' };
const troubles: Record<string, string | undefined> = { auth_required: 'needs sign-in', unreachable: 'unreachable' };

function Chip({ of }: { of: ExternalObject }) {
  const trouble = troubles[of.liveness];
  const stale = of.liveness !== 'fresh' || (!of.isTerminal && of.staleAt !== null && Date.parse(of.staleAt) < Date.now());
  const about = [of.url, of.lastErrorMessage, of.lastResolvedAt && `As of ${new Date(of.lastResolvedAt).toLocaleString()}`];
  return (
    <a className="issue-object card row" href={/^https?:/.test(of.url) ? of.url : undefined} target="_blank" rel="noreferrer" title={about.filter(Boolean).join('\n')}>
      {of.displayKey && <span className="identifier clip">{of.displayKey}</span>}
      <span className="clip">{of.displayTitle ?? of.externalId}</span>
      {(of.statusLabel ?? !trouble) && <Badge tone={stale ? 'plain' : tones[of.statusTone]}><span className="clip">{of.statusLabel ?? of.statusCategory}</span></Badge>}
      {trouble && <Badge tone="attention">{trouble}</Badge>}
    </a>
  );
}

/** What plugins know of the things that the issue's URLs point to. */
function Objects({ issue: { id } }: { issue: Issue }) {
  const { call, can } = useBoard();
  const objects = useBoardCall('issue.objects', { id }, ['external_object.', 'issue.updated', 'issue.comment.']).data ?? [];
  return objects.length > 0 && (
    <section className="chips" aria-label="Linked">
      {objects.map((one) => <Chip key={one.id} of={one} />)}
      <Button kind="quiet" icon={RefreshCw} title="Refresh the links" disabled={!can('issue.refresh')} onClick={() => call('issue.refresh', { id })} />
    </section>
  );
}
