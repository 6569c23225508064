// The words for mail's states. A message's status, receipt and reply status are three facts, and none is inferred from another.
import type { Chain, Message } from '@berth/sdk';
import { Badge, type Tone } from '../../ui/Badge.tsx';

type Wording = Record<string, [label: string, meaning: string, tone?: Tone] | undefined>;

const statuses: Wording = {
  held: ['held', 'It was held back while all mail was paused or off.', 'info'],
  pending: ['pending', 'It is stored, and waits for its recipient to take it.'],
  dispatching: ['dispatching', 'It is being handed over.'],
  accepted: ['accepted', 'It was handed over. That alone does not show that it arrived.'],
  failed: ['failed', 'Its recipient ended before it could be handed over, or its machine refused it.', 'bad'],
  unknown: ['unknown', 'It may or may not have been handed over, and is never sent again.', 'attention'],
  cancelled: ['cancelled', 'It was withdrawn, and will not be delivered.'],
};

const receipts: Wording = {
  not_sent: ['no receipt', 'Nothing shows that its recipient has it.'],
  queued: ['queued', 'The agent was given it, but there is no evidence of it yet.'],
  received: ['received', 'There is evidence that its recipient has it, though not that anyone acted on it.', 'good'],
  uncertain: ['receipt uncertain', 'No evidence was found that it arrived. Your word does not count as evidence.', 'info'],
};

const replyStatuses: Wording = {
  none: ['no reply due', 'No reply is awaited before a request has been handed over.'],
  waiting: ['awaiting reply', 'Its sender waits for a reply.', 'info'],
  answered: ['answered', 'A reply was handed to its sender.', 'good'],
  timed_out: ['reply timed out', 'Its sender no longer waits. A late reply is still delivered.', 'bad'],
};

const reasons: Record<string, string | undefined> = {
  timed_out: 'No reply came in time.',
  recipient_ended: 'Its recipient ended without replying.',
  recipient_idle: 'Its recipient finished a turn without replying.',
  chain_closed: 'The conversation was closed before a reply.',
};

/** Why a request has no reply, where its status does not already say so. */
export const whyNoReply = (message: Message): string | undefined => reasons[message.reason ?? ''];

/** A message's states, which open to say what each means. */
export function States({ message }: { message: Message }) {
  const fields: [string, Wording, string][] = [['Status', statuses, message.status], ['Receipt', receipts, message.receipt]];
  if (message.kind === 'request') fields.push(['Reply', replyStatuses, message.replyStatus]);
  const facts = fields.map(([name, wording, value]) => {
    const [label, meaning, tone] = wording[value] ?? [value, ''];
    return { name, label, meaning, tone };
  });
  return (
    <details className="mail-states">
      <summary>{facts.map((fact) => <Badge key={fact.name} tone={fact.tone} title={`${fact.name}: ${fact.meaning}`}>{fact.label}</Badge>)}</summary>
      <dl>
        {facts.map((fact) => <div key={fact.name}><dt>{fact.name}</dt><dd>{fact.meaning}</dd></div>)}
        {message.receivedAt && <div><dt>Received</dt><dd>{new Date(message.receivedAt).toLocaleString()}</dd></div>}
        <div><dt>Id</dt><dd><code>{message.id}</code>, hop {message.hop}</dd></div>
      </dl>
    </details>
  );
}

export const owner = 'owner';
export const postmaster = '(berth)';

/** A party's name as the owner reads it. */
export const who = (name: string): string => (name === owner ? 'you' : name);

/** Why a chain is not open, and what follows from that. */
export function whyStopped({ state, stoppedBy = '' }: Chain): string {
  if (state === 'closed') return `Closed for good by ${who(stoppedBy)}. Its undelivered mail was cancelled.`;
  const cause = stoppedBy === postmaster ? 'Paused by berth, because it passed the hop limit' : `Paused by ${who(stoppedBy)}`;
  return `${cause}. Its undelivered mail waits, and it takes no new messages.`;
}
