import { expect, test } from 'vitest';
import { joinWords, splitWords } from './words.ts';

test.each([
  ['', []],
  ['  claude   --model opus ', ['claude', '--model', 'opus']],
  [`sh -c 'a | b; "c"'`, ['sh', '-c', 'a | b; "c"']],
  [String.raw`a"b c"'d'\ e '' ""`, ['ab cd e', '', '']],
  [String.raw`"\"\\\$\n" '\'`, [String.raw`"\$\n`, '\\']],
  ['$HOME ~ *.go `id`', ['$HOME', '~', '*.go', '`id`']],
])('%j splits into its words, and joins again', (line, words) => {
  expect(splitWords(line)).toEqual(words);
  expect(splitWords(joinWords(words))).toEqual(words);
});

test.each([
  [`echo 'a`, /never closed/],
  [String.raw`echo "a\"`, /never closed/],
  ['echo a\\', /backslash/],
  ['make && make test', /sh -c/],
  ['ls >out', /sh -c/],
])('%j is refused', (line, why) => {
  expect(() => splitWords(line)).toThrow(why);
});
