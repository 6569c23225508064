// What a sandbox was refused, and the rules that let it out.
import type { Event, Refusal, Sandbox } from '@berth/sdk';
import { Globe } from 'lucide-react';
import { useRef, useState } from 'react';
import { berth } from '../../lib/berth.ts';
import { explain } from '../../lib/errors.ts';
import { useLoad, type Live } from '../../lib/query.ts';
import { Age } from '../../ui/Age.tsx';
import { Badge } from '../../ui/Badge.tsx';
import { Button } from '../../ui/Button.tsx';
import { Await, Note } from '../../ui/Note.tsx';
import { visible } from '../../ui/Patch.tsx';

const address = ({ host, port }: Refusal) => `${host.includes(':') ? `[${host}]` : host}:${port}`;

/** Follows a sandbox's refusals. Rows keep their places and new ones come last, so none slides under a click. */
export function useRefusals(sandbox: string): Live<Refusal[]> {
  const order = useRef<string[]>([]);
  const stale = ({ type, data }: Event) =>
    (type === 'sandbox.refused' && (data as Refusal).sandboxId === sandbox) || (type === 'sandbox.changed' && (data as Sandbox).id === sandbox);
  return useLoad(['refusals', sandbox], async (signal) => {
    const refusals = new Map((await berth.call('sandbox.refusals', { sandbox }, { signal })).reverse().map((one) => [address(one), one]));
    order.current = [...new Set([...order.current, ...refusals.keys()])].filter((key) => refusals.has(key));
    return order.current.flatMap((key) => refusals.get(key) ?? []);
  }, stale);
}

function cause({ reason, rule, missed }: Refusal): string {
  const more = missed ? ` ${missed} more came too fast to record.` : '';
  if (!rule) return `It leads to no address that a rule can allow.${more}`;
  return (reason === 'private_address' ? `Its name is allowed, but leads to ${rule}, which is not public.` : 'No rule allowed it.') + more;
}

export function Network({ sandbox, refusals }: { sandbox: Sandbox; refusals: Live<Refusal[]> }) {
  const [rule, setRule] = useState('');
  const [problem, setProblem] = useState('');
  if (sandbox.net === 'host') {
    return <Note icon={Globe} title="It shares this machine’s network"><p>There are no rules, and nothing is refused.</p></Note>;
  }
  const change = (method: 'sandbox.allow' | 'sandbox.deny', one: string) => berth.call(method, { sandbox: sandbox.id, rules: [one] });
  async function add() {
    await change('sandbox.allow', rule.trim());
    setRule('');
    setProblem('');
  }
  return (
    <div className="sandbox-columns">
      <section className="stack" aria-label="Refused connections">
        <h2>Refused connections</h2>
        <Await of={refusals} what="the refusals">{(list) => (
          <ul className="card sandbox-rows">
            {list.map((one) => (
              <li key={address(one)} className="row">
                <span className="grow"><code className="prose">{visible(address(one))}</code><small className="muted">{visible(cause(one))}</small></span>
                <span className="muted"><Age since={one.time} /></span>
                {one.allowed && <Badge tone="good">allowed</Badge>}
                {!one.allowed && one.rule && <Button title={`Add the rule ${one.rule}`} onClick={() => change('sandbox.allow', one.rule)}>Allow</Button>}
              </li>
            ))}
            {list.length === 0 && <li className="muted">None so far. They appear here as they happen.</li>}
          </ul>
        )}</Await>
      </section>
      <section className="stack" aria-label="Rules">
        <h2>Rules</h2>
        <ul className="card sandbox-rows">
          {sandbox.allow.map((one) => (
            <li key={one} className="row">
              <code className="grow prose">{one}</code>
              <Button kind="quiet" title="Remove it and any rules within it, and close their connections" onClick={() => change('sandbox.deny', one)}>Remove</Button>
            </li>
          ))}
          {sandbox.allow.length === 0 && <li className="muted">None, so it reaches no host.</li>}
        </ul>
        <form className="row" onSubmit={(event) => { event.preventDefault(); add().catch((error) => setProblem(explain(error))); }}>
          <input className="grow" required aria-label="New rule" placeholder="example.com:443" autoCapitalize="off" spellCheck={false}
            value={rule} onChange={(event) => setRule(event.target.value)} />
          <Button type="submit">Add rule</Button>
        </form>
        {problem && <p className="problem" role="alert">{problem}</p>}
      </section>
    </div>
  );
}
