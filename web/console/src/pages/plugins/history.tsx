// A plugin's jobs and webhooks, and how each run or delivery went.
import type { Plugin } from '@berth/sdk';
import { Play } from 'lucide-react';
import { useState } from 'react';
import { berth } from '../../lib/berth.ts';
import { formatBytes } from '../../lib/bytes.ts';
import { useCall } from '../../lib/query.ts';
import { formatTime } from '../../ui/Age.tsx';
import { Button } from '../../ui/Button.tsx';
import { Await } from '../../ui/Note.tsx';
import { lifeEvents, manifestOf, Run, Section, type TabProps } from './parts.tsx';

/** As many as the daemon keeps. */
const keptRuns = 100, keptDeliveries = 200;
const recentRuns = 5;

export function Jobs({ plugin, company }: TabProps) {
  const jobs = useCall('plugin.jobs', { plugin: plugin.id, limit: keptRuns }, ['plugin.job', ...lifeEvents]);
  const [unfolded, setUnfolded] = useState<string>();
  return (
    <Await of={jobs} what="the jobs">{(list) => list.map(({ key, displayName, description, schedule, nextRunAt, runs }) => (
      <section key={key} className="card plugin-rows" aria-label={displayName}>
        <div className="row">
          <p className="grow">
            <b>{displayName}</b>
            <small className="muted">{description}</small>
            <small className="muted">{schedule ? <code>{schedule}</code> : 'No schedule'}{nextRunAt && ` · next on ${formatTime(nextRunAt)}`}</small>
          </p>
          <Button icon={Play} disabled={plugin.status !== 'ready' || runs.some(({ status }) => status === 'running')}
            onClick={() => berth.call('plugin.runJob', { plugin: plugin.id, company: company.id, key })}>Run now</Button>
        </div>
        {runs.slice(0, unfolded === key ? keptRuns : recentRuns).map((run) => <Run key={run.id} run={run}>{run.trigger}</Run>)}
        {runs.length === 0 && <p className="muted">It has not run yet.</p>}
        {runs.length > recentRuns && unfolded !== key && <Button kind="quiet" onClick={() => setUnfolded(key)}>Show all {runs.length} runs</Button>}
      </section>
    ))}</Await>
  );
}

export function Webhooks({ plugin }: { plugin: Plugin }) {
  const deliveries = useCall('plugin.deliveries', { plugin: plugin.id, limit: keptDeliveries }, ['plugin.delivery']);
  return (
    <>
      <Section title="Endpoints" hint="A sender posts to these, and need not sign in.">
        <div className="card plugin-rows">{manifestOf(plugin).webhooks?.map(({ endpointKey, displayName, description }) => (
          <p key={endpointKey}>
            <b>{displayName}</b>
            <small className="muted">{description}</small>
            <code className="plugin-copy">{location.origin}/api/plugins/{plugin.id}/webhooks/{encodeURIComponent(endpointKey)}</code>
          </p>
        ))}</div>
      </Section>
      <Section title="Deliveries">
        <Await of={deliveries} what="the deliveries">{(list) => (
          <div className="card plugin-rows">
            {list.map((one) => <Run key={one.id} run={one}>{one.key} <span className="muted">{formatBytes(one.bytes)}</span></Run>)}
            {list.length === 0 && <p className="muted">None so far.</p>}
          </div>
        )}</Await>
      </Section>
    </>
  );
}
