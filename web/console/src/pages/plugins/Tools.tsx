// The tools that a plugin gives to agents, and a way to try each.
import type { PluginToolResult } from '@berth/sdk';
import { Play } from 'lucide-react';
import { useState } from 'react';
import { berth } from '../../lib/berth.ts';
import { explain } from '../../lib/errors.ts';
import { useCall } from '../../lib/query.ts';
import { Badge } from '../../ui/Badge.tsx';
import { Button } from '../../ui/Button.tsx';
import { Fields, Json } from './Fields.tsx';
import { lifeEvents, manifestOf, type TabProps } from './parts.tsx';
import { complaintsOf, defaultsOf, fieldsOf, type Schema, type Values } from './schema.ts';

export function Tools({ plugin, company }: TabProps) {
  const offered = useCall('plugin.tools', { company: company.id }, lifeEvents).data?.tools;
  return (
    <div className="card plugin-rows">{manifestOf(plugin).tools?.map(({ name, displayName, description, parametersSchema }) => {
      const tool = offered?.find((one) => one.plugin === plugin.id && one.name === name);
      const call = (values: Values) => berth.call('plugin.tool', { plugin: plugin.id, company: company.id, name, arguments: values });
      return (
        <details key={name} className="plugin-tool">
          <summary>
            <b>{displayName}</b> {tool ? <code className="muted">{tool.mcpName}</code> : offered && <Badge>not offered</Badge>}
            <small className="muted">{description}</small>
          </summary>
          <Trial schema={parametersSchema ?? {}} call={call} />
        </details>
      );
    })}</div>
  );
}

function Trial({ schema, call }: { schema: Schema; call: (values: Values) => Promise<PluginToolResult> }) {
  const [values, setValues] = useState(defaultsOf(schema));
  const [result, setResult] = useState<PluginToolResult | 'busy'>({});
  const { content, data, error } = result === 'busy' ? {} : result;
  function run() {
    setResult('busy');
    call(values).then(setResult, (thrown: unknown) => setResult({ error: explain(thrown) }));
  }
  return (
    <form className="stack" onSubmit={(event) => { event.preventDefault(); run(); }}>
      {fieldsOf(schema).length > 0
        ? <Fields schema={schema} value={values} onChange={setValues} complaints={complaintsOf(error ?? '')} />
        : <div className="plugin-field"><p>Arguments</p><div><Json value={values} onChange={(next) => setValues(next as Values)} attributes={{ 'aria-label': 'Arguments' }} /></div></div>}
      <div><Button type="submit" icon={Play} disabled={result === 'busy'}>Run</Button></div>
      {error && <p className="plugin-alert prose" data-tone="bad" role="alert">{error}</p>}
      {[content, JSON.stringify(data, null, 2)].map((text, i) => text && <pre key={i} className="plugin-result prose">{text}</pre>)}
    </form>
  );
}
