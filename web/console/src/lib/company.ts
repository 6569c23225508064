// The companies, and the one that the board and plugins' views are shown for.
import type { Company } from '@berth/sdk';
import { berth } from './berth.ts';
import { Query } from './query.ts';
import { Store, useStore } from './store.ts';

export const companies = new Query((signal) => berth.call('company.list', {}, { signal }), ['company.']);
companies.start();

const key = 'berth.company';
/** The issue prefix of the company that was chosen last. */
const chosen = new Store<string | undefined>(undefined);
try {
  chosen.set(localStorage.getItem(key) ?? undefined);
  chosen.subscribe(() => localStorage.setItem(key, chosen.get() ?? ''));
} catch {
  // With storage turned off, the choice lasts as long as the page.
}

export const chooseCompany = (prefix: string): void => chosen.set(prefix);

export const withPrefix = (all: Company[], prefix?: string): Company | undefined =>
  all.find((one) => one.issuePrefix.toUpperCase() === prefix?.toUpperCase());

/** The current company. It is missing until the list has come. */
export function useCompany(): Company | undefined {
  const all = useStore(companies).data ?? [];
  return withPrefix(all, useStore(chosen)) ?? all[0];
}
