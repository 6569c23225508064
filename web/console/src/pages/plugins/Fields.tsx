// A form's fields, from a JSON Schema. An edit changes its own field, and leaves all else in the value as it was.
import { useId, useState, type ComponentType } from 'react';
import { explain } from '../../lib/errors.ts';
import { useCall } from '../../lib/query.ts';
import { choicesOf, fieldsOf, isObject, kindOf, member, nameOf, type Kind, type Schema, type Values } from './schema.ts';

interface ControlProps {
  schema: Schema;
  value: unknown;
  /** Undefined takes the field out. */
  onChange: (value: unknown) => void;
  attributes: { 'id'?: string; 'aria-label'?: string; 'aria-invalid'?: boolean; 'aria-describedby'?: string };
}

const literal = { autoCapitalize: 'off', autoComplete: 'off', spellCheck: false };

function Text({ schema, value, onChange, attributes }: ControlProps) {
  const [Tag] = useState<'textarea' | 'input'>(schema.format === 'textarea' || (value as string | undefined)?.includes('\n') ? 'textarea' : 'input');
  return (
    <Tag {...attributes} {...literal} type={schema.format === 'password' ? 'password' : undefined} defaultValue={value as string}
      onChange={(event) => onChange(event.target.value || undefined)} />
  );
}

function Numeric({ value, onChange, attributes }: ControlProps) {
  return <input {...attributes} type="number" step="any" defaultValue={value as number} onChange={({ target }) => onChange(target.value ? target.valueAsNumber : undefined)} />;
}

function Lines({ value, onChange, attributes }: ControlProps) {
  return (
    <textarea {...attributes} {...literal} placeholder="One on each line" defaultValue={(value as string[] | undefined)?.join('\n')}
      onChange={({ target }) => onChange(target.value ? target.value.split('\n').filter(Boolean) : undefined)} />
  );
}

function Choice({ schema, value, onChange, attributes }: ControlProps) {
  const choices = choicesOf(schema) ?? [];
  const name = (one: unknown) => (typeof one === 'string' ? one : typeof one === 'boolean' ? (one ? 'Yes' : 'No') : JSON.stringify(one));
  return (
    <select {...attributes} value={choices.indexOf(value)} onChange={(event) => onChange(choices[Number(event.target.value)])}>
      <option value={-1}>Not set</option>
      {choices.map((one, i) => <option key={i} value={i}>{name(one)}</option>)}
    </select>
  );
}

function Secret({ value, onChange, attributes }: ControlProps) {
  const secrets = useCall('secret.list', {}, ['secret.']).data;
  const chosen = (value as { secretId: string } | undefined)?.secretId ?? '';
  return (
    <>
      <select {...attributes} value={chosen} onChange={({ target }) => onChange(target.value ? { type: 'secret_ref', secretId: target.value } : undefined)}>
        <option value="">No secret</option>
        {chosen && !secrets?.some(({ name }) => name === chosen) && <option value={chosen}>{chosen}{secrets && ' (not stored)'}</option>}
        {secrets?.map(({ name, lost }) => <option key={name} value={name}>{name}{lost && ' (lost)'}</option>)}
      </select>
      <small className="muted">Store one with <code>berth secret set NAME</code>.</small>
    </>
  );
}

/** While its text is no JSON, or onChange throws, the form cannot be submitted. */
export function Json({ value, onChange, attributes }: Omit<ControlProps, 'schema'>) {
  const [problem, setProblem] = useState('');
  function edit(area: HTMLTextAreaElement) {
    area.setCustomValidity('');
    try {
      onChange(area.value.trim() ? JSON.parse(area.value) : undefined);
    } catch (error) {
      area.setCustomValidity(explain(error));
    }
    setProblem(area.validationMessage);
  }
  return (
    <>
      <textarea {...attributes} {...literal} className="mono" placeholder="JSON" defaultValue={JSON.stringify(value, null, 2)} onChange={(event) => edit(event.target)} />
      {problem && <small className="problem">{problem}</small>}
    </>
  );
}

const controls: Record<Exclude<Kind, 'group'>, ComponentType<ControlProps>> = {
  text: Text, number: Numeric, lines: Lines, choice: Choice, secret: Secret, json: Json,
};

interface Props<T> {
  schema: Schema;
  value: T;
  onChange: (value: T) => void;
  /** What is wrong, by the path of each field. */
  complaints?: Map<string, string>;
  path?: string;
}

/** Its controls read the value once, so give it a new key to show another. */
export function Fields({ schema, value, onChange, complaints, path }: Props<Values>) {
  const fields = fieldsOf(schema);
  const others = Object.keys(value).filter((key) => !fields.some(([known]) => known === key));
  const set = (key: string, next: unknown) => onChange(Object.fromEntries(Object.entries({ ...value, [key]: next }).filter(([, kept]) => kept !== undefined)));
  return (
    <>
      {fields.map(([key, field]) => (
        <Field key={key} name={nameOf(key, field)} required={schema.required?.includes(key)} path={path ? `${path}.${key}` : key}
          schema={field} value={member(value, key)} onChange={(next) => set(key, next)} complaints={complaints} />
      ))}
      {others.length > 0 && <p className="muted">Also kept, and shown only as JSON: <code>{others.join(', ')}</code></p>}
    </>
  );
}

function Field({ name, required, ...props }: Props<unknown> & { name: string; required?: boolean; path: string }) {
  const { schema, value, onChange, complaints, path } = props;
  const id = useId();
  const [kind] = useState(kindOf(schema, value));
  const complaint = complaints?.get(path);
  const problem = complaint && <small id={`${id}problem`} className="problem">{complaint}</small>;
  const about = <>{required && <span className="muted"> required</span>}<small className="muted">{schema.description}</small></>;
  if (kind === 'group') {
    return (
      <div className="plugin-group" role="group" aria-labelledby={id}>
        <p><b id={id}>{name}</b>{about}{problem}</p>
        <Fields {...props} value={isObject(value) ? value : {}} onChange={(next) => onChange(required || Object.keys(next).length > 0 ? next : undefined)} />
      </div>
    );
  }
  const Control = controls[kind];
  return (
    <div className="plugin-field">
      <p><label htmlFor={id}>{name}</label>{about}</p>
      <div><Control {...props} attributes={{ id, 'aria-invalid': Boolean(complaint), 'aria-describedby': complaint && `${id}problem` }} />{problem}</div>
    </div>
  );
}
