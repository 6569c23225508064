// All that a plugin is granted: capabilities, folders, hosts and trust.
import { useState } from 'react';
import { berth } from '../../lib/berth.ts';
import { Badge } from '../../ui/Badge.tsx';
import { Button } from '../../ui/Button.tsx';
import { Dialog } from '../../ui/Dialog.tsx';
import { Adder, manifestOf, Section, Switch, type TabProps } from './parts.tsx';

export function Access({ plugin, company }: TabProps) {
  const [trusting, setTrusting] = useState(false);
  const { id, capabilities, granted } = plugin;
  const trust = (trusted: boolean) => berth.call('plugin.trust', { plugin: id, trusted });
  const rule = (method: 'plugin.allow' | 'plugin.deny', one: string) => berth.call(method, { plugin: id, rules: [one] });
  return (
    <>
      <Section title="Capabilities" hint={`It has ${granted.length} of the ${capabilities.length} that it asks for. A change takes effect at once.`}>
        <div className="card plugin-capabilities">{capabilities.toSorted().map((capability) => (
          <Switch key={capability} on={granted.includes(capability)} onChange={(on) => berth.call(on ? 'plugin.grant' : 'plugin.revoke', { plugin: id, capability })}>
            <code className="grow">{capability}</code>
          </Switch>
        ))}</div>
      </Section>
      <Folders key={company.id} plugin={plugin} company={company} />
      <Section title="Hosts" hint={plugin.trusted ? 'While it has no sandbox, these limit only what it fetches through berth.' : 'It can connect to these and no others.'}>
        <div className="card plugin-rows">
          {plugin.allow.map((one) => (
            <div key={one} className="row">
              <code className="grow prose">{one}</code>
              <Button kind="quiet" aria-label={`Remove ${one}`} onClick={() => rule('plugin.deny', one)}>Remove</Button>
            </div>
          ))}
          <Adder action="Allow" aria-label="New host" placeholder="example.com:443" onAdd={(text) => rule('plugin.allow', text)} />
        </div>
      </Section>
      <Section title="Trust">
        <div className="card plugin-rows">
          <Switch on={plugin.trusted} onChange={(on) => (on ? setTrusting(true) : trust(false))}>
            <span className="grow">Run with no sandbox<small className="muted">A change restarts its worker.</small></span>
          </Switch>
        </div>
      </Section>
      {trusting && (
        <Dialog title={`Trust ${plugin.displayName}?`} action="Trust" onSubmit={() => trust(true)} onClose={() => setTrusting(false)}>
          <p>It runs as you. It can then read and change all your files, berth’s own among them, and connect anywhere.</p>
        </Dialog>
      )}
    </>
  );
}

function Folders({ plugin, company }: TabProps) {
  const { localFolders } = manifestOf(plugin);
  if (!localFolders?.length) return null;
  return (
    <Section title="Folders" hint="A change restarts a worker that is in a sandbox.">
      {localFolders.map(({ folderKey: key, displayName, description, access }) => {
        const grant = plugin.folders.find((one) => one.key === key && one.companyId === company.id);
        const set = (path?: string, form?: FormData) => berth.call('plugin.folder', { plugin: plugin.id, company: company.id, key, path, readOnly: form?.has('readOnly') });
        return (
          <div key={key} className="card plugin-rows">
            <p><b>{displayName}</b><small className="muted">{description}</small></p>
            {grant ? (
              <div className="row">
                <code className="grow prose">{grant.path}</code>
                <Badge tone={grant.writable ? 'info' : 'plain'}>{grant.writable ? 'writable' : 'read-only'}</Badge>
                <Button kind="quiet" onClick={() => set()}>Revoke</Button>
              </div>
            ) : (
              <Adder action="Grant" aria-label={`Path of ${displayName}`} placeholder="/path/to/folder" onAdd={set}>
                {access !== 'read' && <label className="row"><input type="checkbox" name="readOnly" />Read-only</label>}
              </Adder>
            )}
          </div>
        );
      })}
    </Section>
  );
}
