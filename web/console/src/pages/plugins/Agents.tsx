// Which local agent stands for each of a plugin's.
import { useState } from 'react';
import { berth } from '../../lib/berth.ts';
import { explain } from '../../lib/errors.ts';
import { useCall } from '../../lib/query.ts';
import { Badge } from '../../ui/Badge.tsx';
import { Await } from '../../ui/Note.tsx';
import { manifestOf, Section, type TabProps } from './parts.tsx';

export function Agents({ plugin, company }: TabProps) {
  const [problem, setProblem] = useState('');
  const of = { company: company.id, pluginKey: plugin.id };
  const managed = useCall('managed.list', of, ['agent.created', 'agent.updated']);
  const local = useCall('agent.list', { company: company.id }, ['agent.created', 'agent.updated']);
  function bind(agentKey: string, agentId: string) {
    berth.call('managed.bind', { ...of, agentKey, agentId }).then(() => setProblem(''), (error) => setProblem(explain(error)));
  }
  return (
    <Section title="Agents" hint="Each runs with the command, sandbox and secrets of the agent that you choose, and not until you do.">
      <Await of={managed} what="its agents">{(all) => (
        <div className="card plugin-rows">
          {manifestOf(plugin).agents?.map(({ agentKey, displayName }) => {
            const agent = all.find((one) => one.resourceKind === 'agent' && one.resourceKey === agentKey)?.agent;
            return (
              <div key={agentKey} className="row">
                <b className="grow clip">{displayName}</b>
                {!agent?.runsAs && !agent?.command.length && <Badge tone="attention">unbound</Badge>}
                <select aria-label={`Agent for ${displayName}`} value={agent?.runsAs ?? ''} onChange={(event) => bind(agentKey, event.target.value)}>
                  <option value="">None</option>
                  {local.data?.filter(({ id, command }) => command.length > 0 && id !== agent?.id).map(({ id, name }) => <option key={id} value={id}>{name}</option>)}
                </select>
              </div>
            );
          })}
        </div>
      )}</Await>
      {problem && <p className="problem" role="alert">{problem}</p>}
    </Section>
  );
}
