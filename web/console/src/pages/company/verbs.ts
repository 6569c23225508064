// What the kinds with the usual methods have in common.
import { Pencil, Plus, Trash2 } from 'lucide-react';
import { go } from '../../lib/router.ts';
import type { Input } from './form.tsx';
import type { Action, Row } from './kind.tsx';

type Noun = 'agent' | 'routine' | 'project' | 'goal' | 'skill' | 'member';

export const add = (noun: Noun, inputs: Input[]): Action<undefined> => ({
  label: `Add ${noun}`, icon: Plus, kind: 'primary', inputs, method: `${noun}.add`, done: (row: Row) => go('company', `${noun}s`, row.id),
});

export const edit = (noun: Noun, inputs: Input[]): Action<Row> => ({
  label: 'Edit', icon: Pencil, inputs, edits: true, method: `${noun}.edit`, params: ({ id }, patch) => ({ id, patch }),
});

export const remove = (noun: Noun, warning: string): Action<Row> => ({
  label: 'Remove', icon: Trash2, kind: 'danger', warning, method: `${noun}.remove`, done: () => go('company', `${noun}s`),
});

/** The part of an action that gives a row a status. */
export const becomes = (noun: Noun, status: string): Pick<Action<Row>, 'method' | 'params'> =>
  ({ method: `${noun}.edit`, params: ({ id }) => ({ id, patch: { status } }) });
