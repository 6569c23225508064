// Reads a limit from the manual, so that a test of it cannot drift from the page.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

const units: Record<string, number> = { KiB: 1 << 10, MiB: 1 << 20, s: 1000 };

/** Returns a number of a row of docs/limits.md, by its place. Sizes are in bytes, and times in milliseconds. */
export function limit(what: string, place = 0): number {
  const rows = readFileSync(join(import.meta.dirname, '../../docs/limits.md'), 'utf8').replaceAll('`', '').split('\n');
  const cell = rows.find((row) => row.startsWith(`| ${what} |`))?.split('|')[2] ?? '';
  const [, digits, unit = ''] = [...cell.matchAll(/(\d+(?:,\d{3})*)(?: (KiB|MiB|s)\b)?/g)][place] ?? [];
  if (digits === undefined) throw new Error(`docs/limits.md has no such limit: ${what}`);
  return Number(digits.replaceAll(',', '')) * (units[unit] ?? 1);
}
