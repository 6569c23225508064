// The plugins: #/plugins, and #/plugins/ID followed by the name of a tab.
import type { Company, Plugin } from '@berth/sdk';
import { Pause, Play, Puzzle, RotateCw, Trash2 } from 'lucide-react';
import { useState } from 'react';
import { berth } from '../../lib/berth.ts';
import { useCall } from '../../lib/query.ts';
import { go, href } from '../../lib/router.ts';
import { Button } from '../../ui/Button.tsx';
import { Dialog } from '../../ui/Dialog.tsx';
import { Await, Note } from '../../ui/Note.tsx';
import { Page, Tabs } from '../../ui/Page.tsx';
import { Access } from './Access.tsx';
import { Agents } from './Agents.tsx';
import { Config } from './Config.tsx';
import { Jobs, Webhooks } from './history.tsx';
import { Logs } from './Logs.tsx';
import { Overview } from './Overview.tsx';
import { lifeEvents, manifestOf, Status } from './parts.tsx';
import './plugins.css';
import { Tools } from './Tools.tsx';

export function PluginsPage({ route: [id, tab] }: { route: string[] }) {
  const list = useCall('plugin.list', {}, lifeEvents);
  const companies = useCall('company.list', {}, ['company.']);
  const plugin = list.data?.find((one) => one.id === id);
  if (plugin && companies.data) return <PluginView key={plugin.uuid} plugin={plugin} companies={companies.data} tab={tab} />;
  return (
    <Page title="Plugins">
      <Await of={list} what="the plugins">{(all) => {
        if (id === undefined) return <List plugins={all} />;
        if (plugin) return <Await of={companies} what="the companies">{() => null}</Await>;
        return <Note icon={Puzzle} title="There is no such plugin"><p>It may have been removed.</p><a className="link" href={href('plugins')}>See all</a></Note>;
      }}</Await>
    </Page>
  );
}

function List({ plugins }: { plugins: Plugin[] }) {
  if (plugins.length === 0) {
    return <Note icon={Puzzle} title="No plugins"><p>Run <code>berth plugin install SOURCE</code> with a folder, a tarball or an npm package.</p></Note>;
  }
  return (
    <div className="card plugin-rows">
      {plugins.map((plugin) => (
        <a key={plugin.id} className="row" data-item href={href('plugins', plugin.id)}>
          <span className="plugin-mark"><Puzzle /></span>
          <span className="grow">
            <span className="row"><b className="clip">{plugin.displayName}</b><Status plugin={plugin} /></span>
            <span className={`row ${plugin.error ? 'problem' : 'muted'}`}><span className="clip">{plugin.error ?? manifestOf(plugin).description}</span></span>
          </span>
          <code className="muted clip wide-only">{plugin.id} {plugin.version}</code>
        </a>
      ))}
    </div>
  );
}

function PluginView({ plugin, companies, tab = '' }: { plugin: Plugin; companies: Company[]; tab?: string }) {
  const [removing, setRemoving] = useState(false);
  const [chosen, setChosen] = useState(plugin.companies[0]?.id);
  const company = companies.find(({ id }) => id === chosen) ?? companies[0]!;
  const { agents, jobs, tools, webhooks, localFolders } = manifestOf(plugin);
  const props = { plugin, company };
  const views = [
    { word: '', label: 'Overview', view: <Overview plugin={plugin} companies={companies} /> },
    { word: 'config', label: 'Config', view: <Config key={company.id} {...props} />, perCompany: true },
    { word: 'access', label: 'Access', view: <Access {...props} />, perCompany: Boolean(localFolders?.length) },
    { word: 'agents', label: 'Agents', view: <Agents key={company.id} {...props} />, perCompany: true, absent: !agents?.length },
    { word: 'jobs', label: 'Jobs', view: <Jobs {...props} />, perCompany: true, absent: !jobs?.length },
    { word: 'tools', label: 'Tools', view: <Tools {...props} />, perCompany: true, absent: !tools?.length },
    { word: 'webhooks', label: 'Webhooks', view: <Webhooks plugin={plugin} />, absent: !webhooks?.length },
    { word: 'logs', label: 'Logs', view: <Logs plugin={plugin.id} /> },
  ].filter(({ absent }) => !absent);
  const current = views.find(({ word }) => word === tab) ?? views[0]!;
  const call = (method: 'plugin.enable' | 'plugin.disable' | 'plugin.restart') => () => berth.call(method, { plugin: plugin.id });
  const actions = (
    <>
      {plugin.status === 'disabled' ? <Button kind="primary" icon={Play} onClick={call('plugin.enable')}>Enable</Button> : (
        <>
          <Button icon={RotateCw} onClick={call('plugin.restart')}>Restart</Button>
          <Button icon={Pause} onClick={call('plugin.disable')}>Disable</Button>
        </>
      )}
      <Button kind="danger" icon={Trash2} onClick={() => setRemoving(true)}>Remove</Button>
    </>
  );
  async function remove(form: FormData) {
    await berth.call('plugin.remove', { plugin: plugin.id, force: form.has('force') });
    go('plugins');
  }
  return (
    <Page title={plugin.displayName} beside={<Status plugin={plugin} />} actions={actions} full>
      <Tabs tabs={views.map((one) => ({ label: one.label, href: href('plugins', plugin.id, one.word), current: one === current }))} />
      {current.word === 'logs' ? current.view : (
        <div className="plugin-body">
          {current.perCompany && companies.length > 1 && (
            <label className="row">
              <span className="muted">Company</span>
              <select aria-label="Company" value={company.id} onChange={(event) => setChosen(event.target.value)}>
                {companies.map(({ id, name }) => <option key={id} value={id}>{name}{!plugin.companies.some((one) => one.id === id) && ' (not enabled)'}</option>)}
              </select>
            </label>
          )}
          {current.view}
        </div>
      )}
      {removing && (
        <Dialog title={`Remove ${plugin.displayName}?`} action="Remove" onSubmit={remove} onClose={() => setRemoving(false)}>
          <p>Its package, config and data are deleted for good. The folders that it was given stay.</p>
          <label className="row"><input type="checkbox" name="force" />Force: even if some of its data cannot be deleted</label>
        </Dialog>
      )}
    </Page>
  );
}
