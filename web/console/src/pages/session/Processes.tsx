// A session's live processes, as a tree.
import type { Process, Session } from '@berth/sdk';
import { CornerDownRight, ListTree } from 'lucide-react';
import { useEffect } from 'react';
import { berth } from '../../lib/berth.ts';
import { useCall } from '../../lib/query.ts';
import { joinWords } from '../../lib/words.ts';
import { Await, Note } from '../../ui/Note.tsx';

const maxRows = 2000, maxIndent = 12;
const states: Record<string, string> = { R: 'running', S: 'sleeping', D: 'in I/O', T: 'stopped', t: 'traced', Z: 'zombie', I: 'idle' };

/** Puts each process right below its parent. One whose parent is gone is a root. */
function inTreeOrder(all: Process[]): { process: Process; depth: number }[] {
  const children = new Map(all.map(({ pid }) => [pid, [] as Process[]]));
  const roots: Process[] = [];
  for (const process of all) (children.get(process.parentPid) ?? roots).push(process);
  const walk = (level: Process[], depth: number): ReturnType<typeof inTreeOrder> =>
    level.flatMap((process) => [{ process, depth }, ...walk(children.get(process.pid) ?? [], depth + 1)]);
  return walk(roots, 0);
}

export function Processes({ session }: { session: Session }) {
  if (session.status === 'running') return <Tree session={session} />;
  return <Note icon={ListTree} title="Nothing is running"><p>The Events tab can include the processes that ran.</p></Note>;
}

function Tree({ session }: { session: Session }) {
  const processes = useCall('session.processes', { session: session.id }, (event) => event.sessionId === session.id);
  const { reload } = processes;
  useEffect(() => {
    const following = berth.follow(reload, { session: session.id, types: ['process.'] });
    following.ready.then(reload, () => {});
    return () => following.stop();
  }, [session.id, reload]);

  return (
    <Await of={processes} what="the processes">
      {(all) => (
        <div className="card">
          <table className="table session-table">
            <thead><tr><th>Command</th><th>PID</th>{session.sandboxId && <th>Inside</th>}<th>State</th></tr></thead>
            <tbody>
              {inTreeOrder(all).slice(0, maxRows).map(({ process, depth }) => (
                <tr key={process.pid} aria-level={depth + 1} data-item tabIndex={-1}>
                  <td className="wide">
                    <div className="row" style={{ paddingLeft: Math.max(0, Math.min(depth, maxIndent) - 1) * 16 }}>
                      {depth > 0 && <CornerDownRight className="muted" />}
                      <code className="prose">{joinWords(process.argv)}</code>
                    </div>
                  </td>
                  <td className="mono muted">{process.pid}</td>
                  {session.sandboxId && <td className="mono muted">{process.innerPid}</td>}
                  <td className="muted">{states[process.state ?? ''] ?? process.state}</td>
                </tr>
              ))}
              {all.length > maxRows && <tr><td className="muted">and {all.length - maxRows} more; berth ps lists them all</td></tr>}
            </tbody>
          </table>
        </div>
      )}
    </Await>
  );
}
