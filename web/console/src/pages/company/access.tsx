// Members, invites, grants and the audit.
import type { AuditEntry, Decision, Invite, Member, NewInvite } from '@berth/sdk';
import { Ban, Link, Play, Plus, Scale, ScrollText, Users } from 'lucide-react';
import type { ReactNode } from 'react';
import { useBoard, useBoardCall } from '../../lib/board.tsx';
import { closeModal, modal } from '../../lib/modal.ts';
import { Dialog } from '../../ui/Dialog.tsx';
import { Await } from '../../ui/Note.tsx';
import type { Input } from './form.tsx';
import { Actions, ago, Section, status, Status, Table, when, type Action, type Kind } from './kind.tsx';
import { becomes, edit, remove } from './verbs.ts';

const tell = (title: string, content: ReactNode) => modal.set(<Dialog title={title} onClose={closeModal}>{content}</Dialog>);

function showLink({ url, expiresAt }: NewInvite) {
  tell('The invite’s link', (
    <>
      <p className="company-secret mono prose">{new URL(url, location.origin).href}</p>
      <p className="muted">It works once, until {when(expiresAt)}, and cannot be shown again.</p>
    </>
  ));
}

const roles = ['viewer', 'operator', 'admin', 'owner'];
const name: Input = { name: 'name', label: 'Name' };
const joiner: Input = { name: 'allowedJoinTypes', label: 'For', options: ['human', 'agent', 'both'], hint: 'A human by default. An outside agent gets a token.' };
const humanRole: Input = { name: 'humanRole', label: 'Role', options: roles, hint: 'A viewer by default.' };

const invite: Action<undefined> = {
  label: 'Invite', icon: Link, kind: 'primary', method: 'invite.add', done: showLink,
  inputs: [{ ...name, hint: 'By default, whoever joins chooses.' }, humanRole, joiner, { name: 'hours', label: 'Expires in hours', type: 'number', hint: '72 by default.' }],
  params: (_, { hours, ...rest }) => ({ ...rest, expiresInSeconds: typeof hours === 'number' ? hours * 3600 : undefined }),
};

const preview: Action<undefined> = {
  label: 'Check an assignment', icon: Scale, method: 'policy.preview', stays: true,
  inputs: [
    { name: 'actorUserId', label: 'By the member', options: 'member', hint: 'With neither a member nor an agent, it is by you.' },
    { name: 'actorAgentId', label: 'Or by the agent', options: 'agent' },
    { name: 'assigneeAgentId', label: 'To the agent', options: 'agent', required: true },
    { name: 'projectId', label: 'In the project', options: 'project' },
    { name: 'issueId', label: 'Of the issue', hint: 'Its identifier. By default it is a new one.' },
  ],
  done: ({ allowed, explanation }: Decision) => <p role="status"><Status of={allowed ? 'allow' : 'deny'} /> {explanation}</p>,
};

const memberRole: Input = { name: 'membershipRole', label: 'Role' };
const principalType: Input = { name: 'principalType', label: 'Type' };
/** The home's owner is in every company, and cannot be changed. */
const joined = (member: Member) => member.principalId !== 'owner' && member.status !== 'archived';

export const members: Kind<Member> = {
  word: 'members', label: 'Members', icon: Users, list: 'member.list', whole: true, show: 'member.show', on: ['member.', 'grant.'],
  about: 'A member is a person or an outside agent.',
  name: (member) => member.name,
  columns: [status, memberRole, principalType, ['Grants', (member) => member.grants.length || '']],
  facts: [memberRole, principalType],
  tools: [preview, invite],
  actions: [
    { label: 'Sign-in link', icon: Link, when: (one) => joined(one) && one.status === 'active', method: 'invite.add', params: ({ id }) => ({ memberId: id }), done: showLink },
    { label: 'Suspend', icon: Ban, when: (one) => joined(one) && one.status === 'active', ...becomes('member', 'suspended') },
    { label: 'Activate', icon: Play, when: (one) => joined(one) && one.status !== 'active', ...becomes('member', 'active') },
    { ...edit('member', []), when: joined, inputs: (one) => [name, { ...memberRole, options: one.principalType === 'agent' ? ['viewer', 'member'] : roles }] },
    { ...remove('member', 'They are signed out for good. What they have written stays.'), when: joined },
  ],
  More: ({ row }) => joined(row) && <Grants principalId={row.principalId} />,
};

type Grant = Member['grants'][number]; // the SDK's Grant is the kernel's

const grantFields: Input[] = [
  { name: 'permissionKey', label: 'Permission', required: true, hint: 'One of Paperclip’s keys, such as tasks:assign or tasks:assign_scope.' },
  { name: 'scope', label: 'Scope', type: 'json', hint: 'Empty for the whole company.' },
];

export function Grants({ principalId }: { principalId: string }) {
  const grants = useBoardCall('grant.list', { principalId }, ['grant.']);
  const kept = (but?: Grant) => (grants.data ?? []).filter(({ id }) => id !== but?.id).map(({ permissionKey, scope }) => ({ permissionKey, scope }));
  const grant: Action<undefined> = { label: 'Grant', icon: Plus, inputs: grantFields, method: 'grant.set', params: (_, one) => ({ principalId, grants: [...kept(), one] }) };
  const revoke: Action<Grant> = { label: 'Revoke', method: 'grant.set', params: (one) => ({ principalId, grants: kept(one) }) };
  return (
    <Section title="Grants" beside={grants.data && <Actions actions={[grant]} row={undefined} />}>
      <Await of={grants} what="the grants">{(rows) => <Table rows={rows} columns={grantFields} actions={[revoke]} empty="None." />}</Await>
    </Section>
  );
}

export const invites: Kind<Invite> = {
  word: 'invites', label: 'Invites', icon: Link, list: 'invite.list', on: ['invite.'],
  about: 'An invite is a link that signs a teammate in, or gives an outside agent a token.',
  name: (one) => one.name ?? '',
  columns: [['Name', (one) => one.name ?? <Who id={one.memberId ?? 'anyone'} />], ['State', (one) => <Status of={one.state} />], humanRole, joiner, ['Expires', (one) => when(one.expiresAt)]],
  tools: [invite],
  actions: [{ label: 'Revoke', kind: 'danger', when: (one) => one.state === 'active', method: 'invite.remove' }],
};

function Who({ id }: { id: string }) {
  const { members, agents } = useBoard();
  return (members.find((one) => one.principalId === id) ?? agents.find((one) => one.id === id))?.name ?? id;
}

export const audit: Kind<AuditEntry> = {
  word: 'audit', label: 'Audit', icon: ScrollText, list: 'audit.list', searched: true,
  on: ['audit.', 'member.', 'invite.', 'grant.', 'policy.', 'issue.created', 'issue.updated'],
  about: 'The audit has the decisions on who may do what.',
  name: (entry) => entry.action,
  columns: [
    ['Who', (entry) => <Who id={entry.actorId} />],
    ['Action', ({ action, details: { explanation } }) => <><code>{action}</code>{typeof explanation === 'string' && <span className="prose muted" title={explanation}>{explanation}</span>}</>],
    ['Decision', (entry) => <Status of={entry.decision} />],
    ['When', (entry) => ago(entry.createdAt)],
  ],
};
