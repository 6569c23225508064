// The company's records that components show, which the console lists if the plugin may read them.
import { useEffect, useState } from 'react';
import { explain } from '../../../console/src/lib/errors.ts';
import { callHost } from '../bridge.ts';
import type { ListRequest } from '../protocol.ts';

/** The fields that are used, of each kind. */
interface Records {
  issues: { identifier: string | null; title: string; status: string; priority: string; assigneeAgentId: string | null; updatedAt: string };
  agents: { name: string; title: string | null; role: string; status: string };
  projects: { name: string; archivedAt: string | null };
  members: { principalType: string; principalId: string; status: string; name?: string };
}

export function useList<K extends keyof Records>(kind: K, companyId?: string | null, filter: object = {}, wanted = true) {
  const question = JSON.stringify({ kind, companyId, filter });
  const [round, setRound] = useState(0);
  const [answer, setAnswer] = useState<{ question: string; items?: (Records[K] & { id: string })[]; problem?: string }>();
  useEffect(() => {
    if (!wanted) return;
    const life = new AbortController();
    void callHost('host.list', JSON.parse(question) as ListRequest, life.signal)
      .then((items: unknown) => ({ items: items as (Records[K] & { id: string })[] }), (error: unknown) => ({ problem: explain(error) }))
      .then((outcome) => life.signal.aborted || setAnswer({ question, ...outcome }));
    return () => life.abort();
  }, [question, round, wanted]);
  return { ...(wanted && answer?.question === question ? answer : {}), reload: () => setRound((last) => last + 1) };
}
