// Mail's settings as a form. It saves only what was edited, so it undoes nothing that was changed elsewhere.
import type { ConfigureParams, MailSettings } from '@berth/sdk';
import { useState } from 'react';
import { berth } from '../../lib/berth.ts';
import { explain } from '../../lib/errors.ts';
import { Button } from '../../ui/Button.tsx';
import { toast } from '../../ui/toast.tsx';

const switches = [
  { key: 'enabled', name: 'Mail is on', hint: 'When it is off, sends are refused and the rest is held.' },
  { key: 'paused', name: 'Pause all mail', hint: 'Messages are stored, and held until you resume.' },
] as const;

/** What each number is counted in. The API takes it times scale. A scaled one may have a fraction. */
const minutes = { unit: 'minutes', scale: 60_000, least: 0, most: 525_600 };
const mebibytes = { unit: 'MiB', scale: 1 << 20, least: 0, most: 1 << 20 };

const numbers = [
  { key: 'requestTimeoutMs', name: 'Reply timeout', hint: 'From a request’s receipt to its reply.', ...minutes },
  { key: 'receiptTimeoutMs', name: 'Receipt timeout', hint: 'From a request’s sending to its receipt.', ...minutes },
  { key: 'maxConcurrent', name: 'Deliveries at once', hint: 'How many agents are handed mail together.', unit: 'agents', scale: 1, least: 1, most: 10 },
  { key: 'maxHops', name: 'Hop limit', hint: 'A longer conversation is paused for you. 0 is no limit.', unit: 'hops', scale: 1, least: 0, most: 1e6 },
  { key: 'retentionDays', name: 'Retention', hint: 'A complete message’s content is then removed for good.', unit: 'days', scale: 1, least: 1, most: 3650 },
  { key: 'maxStoredBytes', name: 'Storage limit', hint: 'Beyond it, sends are refused.', ...mebibytes },
  { key: 'maxQueuedBytes', name: 'Undelivered limit', hint: 'Beyond it, sends are refused until some is delivered.', ...mebibytes },
] as const;

type Setting = (typeof numbers)[number];
type Edits = Partial<Record<Setting['key'], string> & Record<(typeof switches)[number]['key'], boolean>>;

function complaint({ scale, least, most }: Setting, text?: string): string | undefined {
  if (text === undefined) return undefined;
  const value = /^\s*\d*\.?\d+\s*$/.test(text) ? Number(text) : NaN;
  if (scale > 1) return value * scale >= 1 && value <= most ? undefined : `Give a number above 0, up to ${most.toLocaleString('en')}.`;
  return Number.isInteger(value) && value >= least && value <= most ? undefined : `Give a whole number from ${least} to ${most.toLocaleString('en')}.`;
}

export function MailForm({ settings }: { settings: MailSettings }) {
  const [edits, setEdits] = useState<Edits>({});
  const [problem, setProblem] = useState('');
  const edited = Object.keys(edits).length > 0;
  const invalid = numbers.some((setting) => complaint(setting, edits[setting.key]));

  function reset() {
    setEdits({});
    setProblem('');
  }
  async function save() {
    const params: ConfigureParams = { enabled: edits.enabled, paused: edits.paused };
    for (const { key, scale } of numbers) if (edits[key] !== undefined) params[key] = Math.round(Number(edits[key]) * scale);
    await berth.call('mail.configure', params);
    reset();
    toast('Mail’s settings are saved.');
  }

  return (
    <form className="card settings-form" onSubmit={(event) => { event.preventDefault(); save().catch((error) => setProblem(explain(error))); }}>
      {switches.map(({ key, name, hint }) => (
        <label key={key} className="row">
          <span className="grow"><b>{name}</b><span className="muted">{hint}</span></span>
          <input type="checkbox" checked={edits[key] ?? settings[key]} onChange={(event) => setEdits({ ...edits, [key]: event.target.checked })} />
        </label>
      ))}
      {numbers.map((setting) => {
        const { key, name, hint, unit, scale } = setting;
        const wrong = complaint(setting, edits[key]);
        return (
          <label key={key} className="row">
            <span className="grow"><b>{name}</b>{wrong ? <span className="problem" role="alert">{wrong}</span> : <span className="muted">{hint}</span>}</span>
            <input inputMode="decimal" aria-invalid={!!wrong} value={edits[key] ?? Number((settings[key] / scale).toPrecision(7))}
              onChange={(event) => setEdits({ ...edits, [key]: event.target.value })} />
            <span className="muted unit">{unit}</span>
          </label>
        );
      })}
      <footer className="row">
        <span className="grow">{problem && <span className="problem" role="alert">{problem}</span>}</span>
        <Button disabled={!edited} onClick={reset}>Discard</Button>
        <Button type="submit" kind="primary" disabled={!edited || invalid}>Save</Button>
      </footer>
    </form>
  );
}
