// The host's records that the SDK's components show.
import { KernelError } from '@berth/sdk';
import { listCapabilities, type Listed, type ListRequest } from '../../../frame/src/protocol.ts';
import type { Owner } from './registry.ts';

type Source = (owner: Owner, filter: object, signal: AbortSignal) => Listed[] | Promise<Listed[]>;

/** A kind without a source has no records. */
const sources: Partial<Record<ListRequest['kind'], Source>> = {
  members: ({ plugin, company }) => [
    { id: plugin.userId, companyId: company.id, principalType: 'user', principalId: plugin.userId, name: 'Owner', status: 'active', membershipRole: 'owner' },
  ],
};

export async function list(owner: Owner, { kind, companyId, filter }: ListRequest, signal: AbortSignal): Promise<Listed[]> {
  const { plugin, company } = owner;
  if (!Object.hasOwn(listCapabilities, kind)) throw new KernelError('invalid_argument', `kind must be one of ${Object.keys(listCapabilities).join(', ')}`);
  if (!plugin.granted.includes(listCapabilities[kind])) throw new KernelError('forbidden', `${plugin.id} lacks the capability ${listCapabilities[kind]}`);
  if ((companyId ?? company.id) !== company.id) throw new KernelError('forbidden', `this view reaches only the company ${company.name}`);
  return (await sources[kind]?.(owner, filter ?? {}, signal)) ?? [];
}
