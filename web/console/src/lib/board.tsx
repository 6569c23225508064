// What the pages of the board share: one company's answers, kept current by its events, and the names of its rows.
import type { Agent, Company, Event, Label, Member, MethodName, Params, Project, Result } from '@berth/sdk';
import { createContext, use, type ReactNode } from 'react';
import { Await } from '../ui/Note.tsx';
import { berth } from './berth.ts';
import { companies, useCompany } from './company.ts';
import { useLoad, type Live } from './query.ts';
import { useStore } from './store.ts';

export interface Board {
  company: Company;
  agents: Agent[];
  projects: Project[];
  labels: Label[];
  /** Former ones too, since what they wrote stays. */
  members: Member[];
  /** Whether the user may call a method here. */
  can: (method: MethodName) => boolean;
  /** Calls a method in this company. */
  call: <M extends MethodName>(method: M, params: Params<M>, signal?: AbortSignal) => Promise<Result<M>>;
}

const Context = createContext<Board | undefined>(undefined);

export function useBoard(): Board {
  const board = use(Context);
  if (!board) throw new Error('useBoard needs an InCompany around it');
  return board;
}

/** The data of an event of the board. */
export interface Change {
  companyId?: string;
  entityId?: string;
  payload?: Record<string, unknown>;
}

/** Admits a company's events whose types start with one of on, and if there is a test, only those that pass it. */
export const outdates = (company: string, on: readonly string[], test?: (change: Change) => boolean) => ({ type, data }: Event): boolean =>
  on.some((start) => type.startsWith(start)) && (data as Change | null)?.companyId === company && (test?.(data as Change) ?? true);

/** Follows the result of a method in this company. With about, only events of that row, or that name it, count. */
export function useBoardCall<M extends MethodName>(method: M, params: Params<M>, on: readonly string[], about?: string): Live<Result<M>> {
  const { company, call } = useBoard();
  const names = (change: Change) => !about || change.entityId === about || Object.values(change.payload ?? {}).includes(about);
  return useLoad([company.id, method, params], (signal) => call(method, params, signal), outdates(company.id, on, names));
}

/** Gives its children a company, by default the current one. They start afresh when that changes. */
export function InCompany({ company, children }: { company?: Company; children: ReactNode }) {
  const current = useCompany();
  const live = { data: company ?? current, error: useStore(companies).error, reload: companies.reload };
  return <Await of={live} what="the company">{(one) => <Provider key={one.id} company={one}>{children}</Provider>}</Await>;
}

function Provider({ company, children }: { company: Company; children: ReactNode }) {
  const call: Board['call'] = (method, params, signal) => berth.call(method, { ...params, company: company.id }, { signal });
  const names = useLoad(company.id, async (signal) => {
    const [agents, projects, labels, members, me] = await Promise.all([
      call('agent.list', {}, signal), call('project.list', {}, signal), call('label.list', {}, signal),
      call('member.list', { includeArchived: true }, signal), call('member.me', {}, signal),
    ]);
    return { agents, projects, labels, members, can: (method: MethodName) => me.methods.includes(method) };
  }, outdates(company.id, ['agent.created', 'agent.updated', 'project.', 'label.', 'member.', 'grant.', 'policy.']));
  return <Await of={names} what="the company">{(loaded) => <Context value={{ company, call, ...loaded }}>{children}</Context>}</Await>;
}
