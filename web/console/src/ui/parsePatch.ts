// Reads a unified diff, as git writes it, into files and numbered lines. A patch that was cut short reads as far as it goes.

export interface Line {
  kind: 'same' | 'added' | 'deleted' | 'hunk' | 'note';
  text: string;
  before?: number;
  after?: number;
}

export interface FilePatch {
  path: string;
  /** What happened to the file apart from its lines, such as "new" or "binary". */
  notes: string[];
  added: number;
  deleted: number;
  lines: Line[];
}

const escapes: Record<string, string> = { a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };

/** Undoes git's quoting of a name, in which bytes beyond ASCII are in octal. */
function unquote(name: string): string {
  if (!name.startsWith('"')) return name.replace(/\t.*/s, '');
  return name.slice(1, name.lastIndexOf('"')).replace(/((?:\\[0-7]{3})+)|\\(.)/g, (_, octal: string | undefined, letter: string) =>
    octal ? new TextDecoder().decode(Uint8Array.from(octal.split('\\').slice(1), (n) => parseInt(n, 8))) : (escapes[letter] ?? letter));
}

function readHeader(file: FilePatch, line: string): void {
  const [, key, value = ''] = /^(new file|deleted file|rename from|rename to|new mode|Binary files|GIT binary) (.*)/s.exec(line) ?? [];
  if (key === 'new file') file.notes.push('new');
  else if (key === 'deleted file') file.notes.push('deleted');
  else if (key === 'rename from') file.notes.push(`renamed from ${unquote(value)}`);
  else if (key === 'rename to') file.path = unquote(value);
  else if (key === 'new mode') file.notes.push(`mode ${value.slice(-3)}`);
  else if (key) file.notes.push('binary');
}

export function parsePatch(patch: string): FilePatch[] {
  const files: FilePatch[] = [];
  let before = 0, after = 0;
  for (const line of patch.split('\n')) {
    if (line.startsWith('diff --git ')) {
      // The two names are the same, but for a rename, which names the file again.
      const names = line.slice('diff --git '.length);
      files.push({ path: unquote(names.slice((names.length + 1) / 2)).slice(2), notes: [], added: 0, deleted: 0, lines: [] });
      continue;
    }
    const file = files.at(-1);
    if (!file) continue;
    const hunk = /^@@ -(\d+)\S* \+(\d+)/.exec(line);
    const text = line.slice(1);
    if (hunk) {
      [before, after] = [Number(hunk[1]), Number(hunk[2])];
      file.lines.push({ kind: 'hunk', text: line });
    } else if (file.lines.length === 0) {
      readHeader(file, line);
    } else if (line[0] === '+') {
      file.added++;
      file.lines.push({ kind: 'added', text, after: after++ });
    } else if (line[0] === '-') {
      file.deleted++;
      file.lines.push({ kind: 'deleted', text, before: before++ });
    } else if (line[0] === ' ') {
      file.lines.push({ kind: 'same', text, before: before++, after: after++ });
    } else if (line[0] === '\\') {
      file.lines.push({ kind: 'note', text: text.trim() });
    }
  }
  return files;
}
