// Who is signed in, and what they may call.
import type { MethodName, Standing } from '@berth/sdk';
import { berth } from './berth.ts';
import { Query } from './query.ts';
import { Store, useStore } from './store.ts';

/** It is missing only until the first answer. A change of role or grants closes the connection, which has it loaded again. */
export const me = new Store<Standing | undefined>(undefined);

export const standingQuery = new Query((signal) => berth.call('member.me', {}, { signal }));
standingQuery.subscribe(() => me.set(standingQuery.get().data ?? me.get()));
standingQuery.start();

export const can = (method: MethodName): boolean => me.get()?.methods.includes(method) ?? false;

/** Returns can, and renders again when its answers may have changed. */
export function useCan(): typeof can {
  useStore(me);
  return can;
}
