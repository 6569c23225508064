// JSON as text. An id goes back as it was written, and a retry is compared by its text, so parsing alone is not enough.
import { asKernelError, encodeError, KernelError } from '../errors.ts';

/** Returns where the string that opens at `start` closes, or the text's end. */
function closingQuote(text: string, start: number): number {
  let at = start + 1;
  while (at < text.length && text[at] !== '"') at += text[at] === '\\' ? 2 : 1;
  return at;
}

/** Returns the elements of an array, or the names and values of an object in turn. One that is cut short is left out. */
export function parts(text: string): string[] {
  const found: string[] = [];
  let start = text.search(/[[{]/) + 1;
  for (let at = start, depth = 0; at < text.length && depth >= 0; at++) {
    const c = text[at];
    if (c === '"') at = closingQuote(text, at);
    else if (c === '{' || c === '[') depth++;
    else if (c === '}' || c === ']' ? --depth < 0 : depth === 0 && (c === ',' || c === ':')) {
      const part = text.slice(start, at).trim();
      if (part !== '') found.push(part);
      start = at + 1;
    }
  }
  return found;
}

/** Returns the text of each member of an object, or of the start of one. A value that is cut short reads as null. */
export function members(text = ''): Map<unknown, string> {
  const all = text.trimStart().startsWith('{') ? parts(text) : [];
  return new Map(all.flatMap((name, at) => (at % 2 === 0 ? [[parse(name), all[at + 1] ?? 'null'] as const] : [])));
}

/** Returns undefined for text that is not JSON. */
export function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Drops the white space between tokens. */
export function compact(text: string): string {
  let kept = '';
  let start = 0;
  for (let at = 0; at < text.length; at++) {
    if (text[at] === '"') at = closingQuote(text, at);
    else if (text.charCodeAt(at) <= 0x20) {
      kept += text.slice(start, at);
      start = at + 1;
    }
  }
  return kept + text.slice(start);
}

function refuseBytes(this: Record<string, unknown>, name: string, value: unknown): unknown {
  if (ArrayBuffer.isView(this[name]) || value instanceof ArrayBuffer) throw new Error('bytes go in a stream, or through toBase64');
  return value;
}

export function stringify(what: string, value: unknown): string {
  try {
    return JSON.stringify(value, refuseBytes) ?? 'null';
  } catch (cause) {
    throw new KernelError('invalid_argument', `${what} cannot be sent as JSON: ${asKernelError(cause).message}`, { cause });
  }
}

/** Returns a request or a notification, with its parameters already as text. */
export function request(head: { id?: number; method: string; timeoutMs?: number; idempotencyKey?: string }, params = 'null'): string {
  const text = JSON.stringify({ jsonrpc: '2.0', ...head });
  return params === 'null' ? text : `${text.slice(0, -1)},"params":${params}}`;
}

/** Returns the answer to the request with this id: a result's text, or an error. */
export function response(id: string, outcome: string | KernelError): string {
  const member = typeof outcome === 'string' ? `"result":${outcome}` : `"error":${JSON.stringify(encodeError(outcome))}`;
  return `{"jsonrpc":"2.0","id":${id},${member}}`;
}

/** Returns the id to answer with, which is null unless the request has a string or a number. */
export const replyId = (written = ''): string => (/^["\d-]/.test(written) && parse(written) !== undefined ? written : 'null');
