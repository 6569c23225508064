// The board's records that a frame may list, and add a file to.
import { KernelError, type IssueListParams } from '@berth/sdk';
import { listCapabilities, type Listed, type ListRequest, type Upload } from '../../../frame/src/protocol.ts';
import { berth } from '../lib/berth.ts';
import type { Owner } from './registry.ts';

interface Source {
  load: (company: string, filter: Record<string, unknown>, signal: AbortSignal) => Promise<{ id: string }[]>;
  /** The console may see more than the plugin, such as an agent's command. A frame gets only these. */
  fields: string[];
}

const sources: Record<ListRequest['kind'], Source> = {
  issues: {
    fields: ['identifier', 'title', 'status', 'priority', 'assigneeAgentId', 'updatedAt'],
    async load(company, { labelId: label, status, ...rest }, signal) {
      const filter = Object.fromEntries(Object.entries(rest).filter(([name]) => !name.startsWith('include'))); // those ask for what is always there
      const statuses = typeof status === 'string' ? [...new Set(status.split(','))].slice(0, 7) : [status];
      const lists = statuses.map((one) => berth.call('issue.list', { ...filter, label, status: one, company } as IssueListParams, { signal }));
      return (await Promise.all(lists)).flat();
    },
  },
  agents: {
    fields: ['name', 'title', 'role', 'status'],
    load: async (company, _, signal) => (await Promise.all([undefined, 'terminated'].map((status) => berth.call('agent.list', { company, status }, { signal })))).flat(),
  },
  projects: { fields: ['name'], load: (company, _, signal) => berth.call('project.list', { company }, { signal }) },
  members: { fields: ['name', 'principalType', 'principalId', 'status'], load: (company, _, signal) => berth.call('member.list', { company }, { signal }) },
};

function check({ plugin, company }: Owner, capability: string, companyId?: string | null) {
  if (!plugin.granted.includes(capability)) throw new KernelError('forbidden', `${plugin.id} lacks the capability ${capability}`);
  if ((companyId ?? company.id) !== company.id) throw new KernelError('forbidden', `this view reaches only the company ${company.name}`);
}

export async function list(owner: Owner, { kind, companyId, filter }: ListRequest, signal: AbortSignal): Promise<Listed[]> {
  if (!Object.hasOwn(sources, kind)) throw new KernelError('invalid_argument', `kind must be one of ${Object.keys(sources).join(', ')}`);
  check(owner, listCapabilities[kind], companyId);
  const { load, fields } = sources[kind];
  const rows = await load(owner.company.id, { ...filter }, signal);
  return rows.map((row) => ({ id: row.id, ...Object.fromEntries(Object.entries(row).filter(([name]) => fields.includes(name))) }));
}

export async function attach(owner: Owner, { companyId, issueId, name, type, base64 }: Upload, signal: AbortSignal): Promise<object> {
  check(owner, 'issues.update', companyId);
  const company = owner.company.id;
  const issue = await berth.call('issue.show', { company, id: issueId }, { signal });
  if (!`${issue.originKind}:`.startsWith(`plugin:${owner.plugin.id}:`)) throw new KernelError('forbidden', 'a view may attach files only to its plugin’s own issues');
  return berth.call('attachment.add', { company, issueId: issue.id, originalFilename: name, contentType: type, contentBase64: base64 }, { signal });
}
