// What a form needs to know of a JSON Schema. Checking a value against it is the daemon's job.

export interface Schema {
  type?: unknown;
  title?: string;
  description?: string;
  format?: string;
  default?: unknown;
  enum?: unknown[];
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
}

export type Values = Record<string, unknown>;
export type Kind = 'secret' | 'choice' | 'text' | 'number' | 'lines' | 'group' | 'json';

export const isObject = (value: unknown): value is Values => typeof value === 'object' && value !== null && !Array.isArray(value);

/** A field may be called constructor. */
export const member = (values: Values, key: string): unknown => (Object.hasOwn(values, key) ? values[key] : undefined);

/** A property's schema may also be true or false. */
export const fieldsOf = (schema?: Schema): [string, Schema][] =>
  Object.entries(schema?.properties ?? {}).map(([key, field]) => [key, isObject(field) ? field : {}]);

export const choicesOf = (schema: Schema): unknown[] | undefined => schema.enum ?? (schema.type === 'boolean' ? [true, false] : undefined);

const isLine = (value: unknown) => typeof value === 'string' && /^.+$/.test(value);

/** Chooses a field's control. It is JSON unless another can show the value whole. */
export function kindOf(schema: Schema, value: unknown): Kind {
  const choices = choicesOf(schema);
  const controls: [Kind, applies: boolean, fits: boolean][] = [
    ['secret', schema.format === 'secret-ref', isObject(value) && typeof value.secretId === 'string'],
    ['choice', choices !== undefined, choices?.includes(value) === true],
    ['text', schema.type === 'string', typeof value === 'string' && !value.includes('\r')],
    ['number', schema.type === 'number' || schema.type === 'integer', typeof value === 'number'],
    ['lines', schema.type === 'array' && schema.items !== undefined && kindOf(schema.items, undefined) === 'text', Array.isArray(value) && value.every(isLine)],
    ['group', fieldsOf(schema).length > 0, isObject(value)],
  ];
  const [kind, , fits] = controls.find(([, applies]) => applies) ?? [];
  return kind && (fits || value === undefined) ? kind : 'json';
}

/** The daemon fills in no defaults, so a new form starts with them. */
export function defaultsOf(schema?: Schema): Values {
  const start = (key: string, field: Schema) => field.default ?? (schema?.required?.includes(key) && field.properties ? defaultsOf(field) : undefined);
  return Object.fromEntries(fieldsOf(schema).map(([key, field]) => [key, start(key, field)] as const).filter(([, value]) => value !== undefined));
}

/** Makes "Api base url" of apiBaseUrl or api_base_url. */
export const nameOf = (key: string, schema: Schema): string =>
  schema.title ?? key.replace(/(?<=[a-z\d])[A-Z](?=[a-z])/g, (letter) => ` ${letter.toLowerCase()}`).replace(/(?<=\w)[_-]/g, ' ').replace(/^./, (letter) => letter.toUpperCase());

/** Reads a refusal of the daemon's, and returns what it says of each field, by path. */
export function complaintsOf(message: string): Map<string, string> {
  const reason = /\b(?:the schema of|bad arguments for) \S+ (.*)/s.exec(message)?.[1] ?? '';
  const [, parent, missing] = /^(?:(.*): )?missing properties: \[(.*)\]$/.exec(reason) ?? [];
  if (missing) return new Map([...missing.matchAll(/"(.*?)"/g)].map(([, key = '']) => [parent ? `${parent}.${key}` : key, 'This is required.']));
  const [, path, index, inside, why] = /^([^[]+?)(?:\[(\d+)\](.*?))?: (.*)/s.exec(reason) ?? [];
  return new Map(path && why ? [[path, index ? `Item ${Number(index) + 1}${inside?.replace('.', ', ')}: ${why}` : why]] : []);
}
