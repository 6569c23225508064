// How a plugin is, where it came from, and whom it serves.
import type { Company, Plugin } from '@berth/sdk';
import { useState, type ReactNode } from 'react';
import { berth } from '../../lib/berth.ts';
import { href } from '../../lib/router.ts';
import { Age, formatTime } from '../../ui/Age.tsx';
import { Button } from '../../ui/Button.tsx';
import { manifestOf, Outcome, Section, Switch } from './parts.tsx';

export function Overview({ plugin, companies }: { plugin: Plugin; companies: Company[] }) {
  const { description, author } = manifestOf(plugin);
  const facts: [string, ReactNode][] = [
    ['Package', <code>{plugin.id} {plugin.version}</code>],
    ['Author', author],
    ['Source', <code>{plugin.source}</code>],
    ['Installed', formatTime(plugin.installedAt)],
    ['Worker', plugin.pid === null ? 'Not running' : `Process ${plugin.pid}, ${plugin.trusted ? 'with no sandbox' : 'in a sandbox'}`],
    ['Restarts after failures', plugin.restarts],
  ];
  return (
    <>
      {plugin.status === 'error' && (
        <div className="plugin-alert" data-tone="bad" role="alert">
          <p className="prose">{plugin.error}</p>
          <p className="muted">
            {plugin.retryAt ? `It starts again at ${new Date(plugin.retryAt).toLocaleTimeString()}.` : 'It will not start again by itself.'}{' '}
            <a className="link" href={href('plugins', plugin.id, 'logs')}>See its log</a>
          </p>
        </div>
      )}
      {plugin.status === 'ready' && <Health key={plugin.pid} plugin={plugin} />}
      <Section title="About" hint={description}>
        <dl className="card plugin-rows plugin-facts">
          {facts.map(([name, value]) => Boolean(value) && <div key={name}><dt className="muted">{name}</dt><dd>{value}</dd></div>)}
        </dl>
      </Section>
      <Section title="Companies" hint="It can reach the data of each one that is switched on.">
        <div className="card plugin-rows">{companies.map(({ id, name }) => {
          const served = plugin.companies.find((one) => one.id === id);
          return (
            <Switch key={id} on={served !== undefined} onChange={(on) => berth.call(on ? 'plugin.enable' : 'plugin.disable', { plugin: plugin.id, company: id })}>
              <span className="grow">{name}{served?.configError && <small className="problem">Its config is not in effect: {served.configError}</small>}</span>
            </Switch>
          );
        })}</div>
      </Section>
    </>
  );
}

function Health({ plugin }: { plugin: Plugin }) {
  const [asked, setAsked] = useState(plugin.health); // an answer with the same status comes with no event
  const health = asked && Date.parse(asked.checkedAt) > Date.parse(plugin.health?.checkedAt ?? '0') ? asked : plugin.health;
  return (
    <Section title="Health">
      <div className="card plugin-rows">
        <div className="row">
          {health && <Outcome status={health.status} />}
          <span className="grow prose">{health?.message}</span>
          {health && <span className="muted wide-only"><Age since={health.checkedAt} /> ago</span>}
          <Button onClick={async () => setAsked(await berth.call('plugin.health', { plugin: plugin.id }))}>Check now</Button>
        </div>
        {health?.details !== undefined && <pre className="prose">{JSON.stringify(health.details, null, 2)}</pre>}
      </div>
    </Section>
  );
}
