import type { Issue } from '@berth/sdk';
import { useBoard } from '../../lib/board.tsx';
import { go } from '../../lib/router.ts';
import { Dialog, Field, textOf } from '../../ui/Dialog.tsx';
import { toast } from '../../ui/toast.tsx';
import { AssigneeMenu, Menu, useAssignment } from './menus.tsx';
import { priorities, statuses } from './parts.tsx';

export interface Draft {
  status?: string;
  projectId?: string;
  parent?: Issue;
}

export function NewIssue({ draft: { status, projectId, parent }, onClose }: { draft: Draft; onClose: () => void }) {
  const { call, projects } = useBoard();
  const assignment = useAssignment();
  async function add(form: FormData) {
    const text = (name: string) => textOf(form, name);
    const given = (name: string) => text(name) || undefined;
    const { identifier } = await call('issue.add', {
      title: text('title'), description: given('description'), status: given('status'), priority: text('priority'), projectId: given('project'),
      parentId: parent?.id, labelIds: text('labels').split(/\s*,\s*/).filter(Boolean), ...assignment(text('assignee')),
    });
    toast(`Added ${identifier}`, 'good', { action: { label: 'Open', run: () => go('issues', identifier) } });
  }
  return (
    <Dialog title={parent ? `New sub-issue of ${parent.identifier}` : 'New issue'} action="Add" onSubmit={add} onClose={onClose}>
      <Field label="Title"><input name="title" required autoComplete="off" /></Field>
      <Field label="Description"><textarea name="description" rows={5} placeholder="Markdown" /></Field>
      <div className="issue-pairs">
        <Field label="Assignee" hint="An agent starts on it at once."><AssigneeMenu name="assignee" none="Nobody" /></Field>
        <Field label="Project"><Menu name="project" of={projects} none={parent ? 'Its parent’s' : 'None'} defaultValue={projectId} /></Field>
        <Field label="Status"><Menu name="status" of={statuses} none="Todo if assigned" defaultValue={status} /></Field>
        <Field label="Priority"><Menu name="priority" of={priorities} defaultValue="medium" /></Field>
      </div>
      <Field label="Labels"><input name="labels" placeholder="bug, tests" autoCapitalize="off" /></Field>
    </Dialog>
  );
}
