// What the owner is writing. A draft outlives a failure, a change of page and a reload, and is sent at most once.
import type { Sent } from '@berth/sdk';
import { berth } from '../../lib/berth.ts';
import { Store, useStore } from '../../lib/store.ts';

/** The message that a draft answers or follows. */
export interface Parent {
  id: string;
  reply: boolean;
  toId: string;
  to: string;
}

export interface Draft {
  /** It changes with every edit, so to send a draft again is a retry, which the daemon stores once. */
  operationId: string;
  text: string;
  subject: string;
  paths: string;
  targets: string[];
  request: boolean;
  parent?: Parent;
}

const blank: Draft = { operationId: '', text: '', subject: '', paths: '', targets: [], request: false };
const storageKey = 'berth.drafts';

type Drafts = Record<string, Draft | undefined>;

function restore(): Drafts {
  try {
    return JSON.parse(sessionStorage.getItem(storageKey) ?? '{}') as Drafts;
  } catch {
    return {};
  }
}

const drafts = new Store(restore());

function put(key: string, draft?: Draft): void {
  drafts.set({ ...drafts.get(), [key]: draft });
  try {
    sessionStorage.setItem(storageKey, JSON.stringify(drafts.get()));
  } catch {
    // Without storage a draft lasts as long as the page.
  }
}

export const useDraft = (key: string): Draft => useStore(drafts)[key] ?? blank;

/** The drafts that are on their way. They cannot be edited, for that would make a second message of them. */
const sending = new Store<string[]>([]);

export const useSending = (key: string): boolean => useStore(sending).includes(key);

export function editDraft(key: string, change: Partial<Draft>): void {
  if (sending.get().includes(key)) return;
  const operationId = `console-${crypto.getRandomValues(new Uint32Array(4)).join('-')}`; // randomUUID needs HTTPS
  put(key, { ...blank, ...drafts.get()[key], ...change, operationId });
}

function post({ operationId, text, subject, paths, targets, request, parent }: Draft): Promise<Sent> {
  const content = { operationId, text, subject, paths: paths.split('\n').filter((path) => path.trim()) };
  if (parent?.reply) return berth.call('mail.reply', { ...content, messageId: parent.id });
  const kind = request ? 'request' : 'notification';
  return berth.call('mail.send', { ...content, kind, targets: parent ? [parent.toId] : targets, parentMessageId: parent?.id });
}

/** Sends a draft, and forgets it only once the daemon has it. */
export async function sendDraft(key: string): Promise<Sent> {
  sending.set([...sending.get(), key]);
  try {
    const sent = await post(drafts.get()[key] ?? blank);
    put(key);
    return sent;
  } finally {
    sending.set(sending.get().filter((other) => other !== key));
  }
}
