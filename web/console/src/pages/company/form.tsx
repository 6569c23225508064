// A row's fields, as a form and as facts.
import { useState, type ReactNode } from 'react';
import { outdates, useBoard } from '../../lib/board.tsx';
import { explain } from '../../lib/errors.ts';
import { useLoad } from '../../lib/query.ts';
import { href } from '../../lib/router.ts';
import { joinWords, splitWords } from '../../lib/words.ts';
import { Dialog, Field, stayOpen } from '../../ui/Dialog.tsx';

export type Values = Record<string, unknown>;

export interface Input {
  name: string;
  label: string;
  /** By default it is a line of text, or a menu if it has options. */
  type?: keyof typeof codecs;
  /** The words that it may be, or the kind of row whose id it is. */
  options?: readonly string[] | 'agent' | 'project' | 'goal' | 'skill' | 'member';
  codec?: Codec;
  required?: boolean;
  hint?: string;
}

/** How a value becomes a control's text, and back. */
interface Codec {
  write: (value: unknown) => string;
  read: (text: string) => unknown;
}

const codecs = {
  line: { write: String, read: (text: string) => text.trim() },
  text: { write: String, read: (text: string) => text },
  number: { write: String, read: Number },
  flag: { write: String, read: (text: string) => text === 'true' },
  words: { write: (words: unknown) => joinWords(words as string[]), read: splitWords },
  some: { write: (ids: unknown) => (ids as string[]).join(' '), read: splitWords },
  json: { write: (value: unknown) => JSON.stringify(value, null, 2), read: (text: string) => JSON.parse(text) as unknown },
};

const textOf = ({ name, type = 'line', codec = codecs[type] }: Input, row: object) => {
  const value = (row as Values)[name] ?? '';
  return value === '' ? '' : codec.write(value);
};

function valueOf({ label, type = 'line', codec = codecs[type] }: Input, text: string): unknown {
  try {
    const value = text.trim() || type !== 'json' ? codec.read(text) : null;
    return text.trim() || Array.isArray(value) ? value : null;
  } catch (cause) {
    throw new Error(`${label}: ${explain(cause)}`, { cause });
  }
}

export const spaced = (word: string): string => word.replaceAll('_', ' ');

const chosenIn = ({ options, type }: Input, text: string) => (!options || !text ? [] : type === 'some' ? text.split(' ') : [text]);

/** The names of a field's options, by their values. Those that it has now are among them. */
function useOptions({ options }: Input, chosen: string[]): Map<string, string> {
  const { company, call, agents, projects, members } = useBoard();
  const people = members.filter((one) => one.principalType === 'user' && one.status !== 'archived').map((one) => ({ id: one.principalId, name: one.name }));
  const kind = options === 'goal' || options === 'skill' ? options : undefined;
  const loaded = useLoad([company.id, kind], async (signal) => (kind ? call(`${kind}.list`, {}, signal) : []), outdates(company.id, kind ? [`${kind}.`] : []));
  const rows = options === 'agent' ? agents : options === 'project' ? projects : options === 'member' ? people : loaded.data;
  const names = new Map(typeof options === 'object' ? options.map((word) => [word, spaced(word)]) : rows?.map((row) => [row.id, 'name' in row ? row.name : row.title]));
  for (const value of chosen) if (!names.has(value)) names.set(value, typeof options === 'string' ? `${value.slice(0, 8)}…` : value);
  return names;
}

function Control({ input, text, onChange }: { input: Input; text: string; onChange: (text: string) => void }) {
  const { label, type = 'line', required, hint } = input;
  const chosen = chosenIn(input, text);
  const options = [...useOptions(input, chosen)];
  const box = (name: string, on: boolean, next: string) =>
    <label key={name} className="row"><input type="checkbox" checked={on} onChange={() => onChange(next)} />{name}</label>;
  if (type === 'flag') return <div className="field">{box(label, text === 'true', String(text !== 'true'))}{hint && <small>{hint}</small>}</div>;
  if (type === 'some') {
    const flipped = (id: string) => (chosen.includes(id) ? chosen.filter((other) => other !== id) : [...chosen, id]).join(' ');
    return options.length > 0 && (
      <div className="field" role="group" aria-label={label}>{label}<div className="company-some">{options.map(([id, name]) => box(name, chosen.includes(id), flipped(id)))}</div></div>
    );
  }
  const props = { 'aria-label': label, 'value': text, required, 'onChange': (event: { target: { value: string } }) => onChange(event.target.value) };
  return (
    <Field label={label} hint={hint}>
      {input.options ? (
        <select {...props}>
          {(text === '' || typeof input.options === 'string') && <option value="" />}
          {options.map(([value, name]) => <option key={value} value={value}>{name}</option>)}
        </select>
      ) : type === 'text' || type === 'json' ? <textarea {...props} rows={3} className={type === 'json' ? 'mono' : undefined} />
        : <input {...props} type={type === 'number' ? 'number' : 'text'} autoCapitalize="off" autoCorrect="off" autoComplete="off" />}
    </Field>
  );
}

interface Props {
  title: string;
  action: string;
  inputs: Input[];
  /** The values to start from. */
  row?: object;
  /**
   * It gets only what was changed, so an edit keeps what someone else has changed meanwhile. null is a field that was emptied.
   * If it gives an answer, the dialog stays open and shows that.
   */
  onSubmit: (changes: Values) => Promise<ReactNode>;
  onClose: () => void;
  children?: ReactNode;
}

export function Form({ inputs, row, onSubmit, children, ...dialog }: Props) {
  const [texts, setTexts] = useState<Record<string, string>>({});
  const changes = () => inputs.flatMap((input) => {
    const text = texts[input.name];
    const value = text === undefined ? undefined : valueOf(input, text);
    return value === undefined || (value === null && !row) ? [] : [[input.name, value] as const];
  });
  const [answer, setAnswer] = useState<ReactNode>();
  async function submit() {
    const next = await onSubmit(Object.fromEntries(changes()));
    setAnswer(next);
    return next ? stayOpen : undefined;
  }
  function change(name: string, text: string) {
    setTexts({ ...texts, [name]: text });
    setAnswer(undefined);
  }
  return (
    <Dialog {...dialog} onSubmit={submit}>
      {children}
      <div className="company-form">
        {inputs.map((input) => (
          <Control key={input.name} input={input} text={texts[input.name] ?? textOf(input, row ?? {})} onChange={(text) => change(input.name, text)} />
        ))}
      </div>
      {answer}
    </Dialog>
  );
}

/** A field's value, with links to the rows that it names. */
export function Shown({ input, row }: { input: Input; row: object }) {
  const [text, { type, options }] = [textOf(input, row), input];
  const chosen = chosenIn(input, text);
  const names = useOptions(input, chosen);
  if (typeof options === 'string') return <span className="company-some">{chosen.map((id) => <a key={id} className="link" href={href('company', `${options}s`, id)}>{names.get(id)}</a>)}</span>;
  if (options) return chosen.map(spaced).join(', ');
  return <span className={type === 'words' || type === 'json' ? 'prose mono' : 'prose'}>{type === 'flag' ? (text === 'true' ? 'yes' : 'no') : text}</span>;
}

/** The fields that have a value. */
export function Facts({ inputs, row }: { inputs: Input[]; row: object }) {
  return (
    <dl className="card company-facts">
      {inputs.filter((input) => !['', '{}', '[]'].includes(textOf(input, row))).map((input) => (
        <div key={input.name}><dt className="muted">{input.label}</dt><dd><Shown input={input} row={row} /></dd></div>
      ))}
    </dl>
  );
}
