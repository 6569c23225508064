// One company's config of a plugin, as a form or as JSON.
import { Braces, TextCursorInput } from 'lucide-react';
import { useEffect, useRef, useState } from 'react';
import { berth } from '../../lib/berth.ts';
import { explain } from '../../lib/errors.ts';
import { useCall } from '../../lib/query.ts';
import { useSlots } from '../../plugins/registry.ts';
import { Slot } from '../../plugins/Slots.tsx';
import { Button } from '../../ui/Button.tsx';
import { Await } from '../../ui/Note.tsx';
import { toast } from '../../ui/toast.tsx';
import { Fields, Json } from './Fields.tsx';
import { lifeEvents, manifestOf, Section, type TabProps } from './parts.tsx';
import { complaintsOf, defaultsOf, fieldsOf, isObject, type Values } from './schema.ts';

export function Config({ plugin, company }: TabProps) {
  const saved = useCall('plugin.config', { plugin: plugin.id, company: company.id }, lifeEvents);
  const own = useSlots('settingsPage', { plugin: plugin.id, companyId: company.id });
  return (
    <>
      <Await of={saved} what="the config">{({ config }) => <Form plugin={plugin} company={company} saved={config as Values} />}</Await>
      {own.map((one) => <Section key={one.key} title={one.item.displayName}><div className="card padded"><Slot of={one} /></div></Section>)}
    </>
  );
}

/** It follows the saved config until it is edited. */
function Form({ plugin, company, saved }: TabProps & { saved: Values }) {
  const schema = manifestOf(plugin).instanceConfigSchema ?? {};
  const served = plugin.companies.find(({ id }) => id === company.id);
  const form = useRef<HTMLFormElement>(null);
  const [draft, setDraft] = useState<{ base: string; value: Values }>();
  const [resets, setResets] = useState(0);
  const [raw, setRaw] = useState(false);
  const [busy, setBusy] = useState(false);
  const [outcome, setOutcome] = useState<{ problem?: string; warnings?: string[] }>({});
  const latest = JSON.stringify(saved);
  const fresh = latest === '{}' && !served?.configured;
  const { base, value } = draft ?? { base: latest, value: fresh ? defaultsOf(schema) : saved };
  const hasFields = fieldsOf(schema).length > 0;
  const edit = (next: Values) => setDraft({ base, value: next });
  useEffect(() => form.current?.querySelector<HTMLElement>('[aria-invalid=true]')?.focus(), [outcome]);

  function editRaw(next: unknown = {}) {
    if (!isObject(next)) throw new Error('A config is a JSON object.');
    edit(next);
  }
  function reset() {
    setDraft(undefined);
    setResets(resets + 1);
    setOutcome({});
  }
  async function save() {
    setBusy(true);
    try {
      const { warnings } = await berth.call('plugin.configure', { plugin: plugin.id, company: company.id, config: value });
      setOutcome({ warnings });
      toast('The config is saved.');
    } catch (error) {
      setOutcome({ problem: explain(error) });
    }
    setBusy(false);
  }
  // A draft ends when the daemon has the same.
  if (draft && !fresh && same(saved, value)) setDraft(undefined);

  const notices = [
    ...(outcome.warnings ?? []),
    served?.configError && `This config is not in effect: ${served.configError}`,
    latest !== base && 'The config was changed elsewhere. Save replaces that change, and Reset shows it.',
  ];
  return (
    <form ref={form} className="stack" onSubmit={(event) => { event.preventDefault(); void save(); }}>
      <fieldset key={`${resets} ${base}`} className="card plugin-rows" disabled={busy}>
        {hasFields && !raw
          ? <Fields schema={schema} value={value} onChange={edit} complaints={complaintsOf(outcome.problem ?? '')} />
          : <div className="plugin-raw"><Json value={value} onChange={editRaw} attributes={{ 'aria-label': 'Config as JSON' }} /></div>}
      </fieldset>
      <footer className="stack plugin-footer">
        {outcome.problem && <p className="plugin-alert" data-tone="bad" role="alert">{outcome.problem}</p>}
        {notices.map((notice, i) => notice && <p key={i} className="plugin-alert" data-tone="attention" role="status">{notice}</p>)}
        <div className="row">
          <Button type="submit" kind="primary" disabled={busy}>Save</Button>
          <Button onClick={reset}>Reset</Button>
          <span className="grow" />
          {hasFields && (
            <Button kind="quiet" icon={raw ? TextCursorInput : Braces} onClick={() => form.current?.reportValidity() && setRaw(!raw)}>{raw ? 'Edit as a form' : 'Edit as JSON'}</Button>
          )}
        </div>
      </footer>
    </form>
  );
}

/** Compares JSON values, whatever the order of their keys. */
function same(a: unknown, b: unknown): boolean {
  const sorted = (_: string, value: unknown) => (isObject(value) ? Object.fromEntries(Object.keys(value).sort().map((key) => [key, value[key]])) : value);
  return JSON.stringify(a, sorted) === JSON.stringify(b, sorted);
}
