// Command lines, with a shell's quoting and nothing else of a shell: no variables, patterns, pipes or redirections.

const piece = /(\s+)|'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|([^\s'"\\|&;<>]+)/sy;

export function splitWords(line: string): string[] {
  const words: string[] = [];
  let between = true;
  for (let at = 0; at < line.length; at = piece.lastIndex) {
    piece.lastIndex = at;
    const match = piece.exec(line);
    if (!match) throw new Error(refusal(line.charAt(at)));
    const [, space, single, double, escaped, plain] = match;
    if (!space) words.push((between ? '' : words.pop()) + (single ?? double?.replace(/\\(["\\$`])/g, '$1') ?? escaped ?? plain ?? ''));
    between = !!space;
  }
  return words;
}

function refusal(character: string): string {
  if (character === '\\') return 'The command ends in a backslash. Remove it, or double it.';
  if (`'"`.includes(character)) return `The command has a ${character} that is never closed.`;
  return `No shell runs the command, so ${character} would do nothing. Quote it, or write sh -c '…'.`;
}

export const joinWords = (words: string[]): string =>
  words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`)).join(' ');
