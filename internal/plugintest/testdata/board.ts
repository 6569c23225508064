// Calls any method of the host through the SDK's own function for it, and keeps what really crossed the wire.
import { createInterface } from 'node:readline';
import { createRequest, serializeMessage, type AgentSessionEvent, type PluginEvent } from '@paperclipai/plugin-sdk';
import type { Feature } from './probe.ts';

type Fields = Record<string, unknown>;
type Message = { id?: unknown; method?: string; result?: unknown; error?: { message: string } };

const transcript: { method: string; result: unknown }[] = [];
const sessionEvents: AgentSessionEvent[] = [];
const heard: PluginEvent[] = [];
const open = new Map<unknown, string>();
const waiting = new Map<unknown, (answer: Message) => void>();

function tap(): void {
  const write = process.stdout.write.bind(process.stdout);
  process.stdout.write = (line: string): boolean => {
    const { id, method } = (line.startsWith('{') ? JSON.parse(line) : {}) as Message;
    if (method && id !== undefined) open.set(id, method);
    else if (method) transcript.push({ method, result: null });
    return write(line);
  };
  createInterface({ input: process.stdin }).on('line', (line) => {
    const answer = JSON.parse(line) as Message;
    const method = open.get(answer.id);
    if (answer.method || !method) return;
    if (!answer.error) transcript.push({ method, result: answer.result });
    waiting.get(answer.id)?.(answer);
  });
}

/** For the methods that the SDK declares but answers itself. */
function direct(method: string, params: Fields): Promise<unknown> {
  const request = createRequest(method, params, `direct-${open.size}`);
  return new Promise((resolve, reject) => {
    waiting.set(request.id, ({ result, error }) => (error ? reject(new Error(error.message)) : resolve(result)));
    process.stdout.write(serializeMessage(request));
  });
}

/** Each argument is the parameter that has its name, or else all of them, as an input or options. */
function call(ctx: unknown, method: string, params: Fields): unknown {
  const run = method.split('.').reduce((part, name) => (part as Fields | undefined)?.[name], ctx);
  if (typeof run !== 'function') throw new Error(`this SDK has no ${method}`);
  const all = { ...(params.patch as Fields), actor: params, ...params, onEvent: (event: AgentSessionEvent) => sessionEvents.push(event) };
  const names = /\(([^)]*)\)/.exec(String(run))?.[1]?.match(/[a-z]+/gi) ?? [];
  const isBag = (name: string): boolean => /^(input|opts|options|query|entry|actor|overrides|patch)$/.test(name);
  return (run as (...args: unknown[]) => unknown)(...names.map((name) => (name in params || !isBag(name) ? params[name] : all)));
}

export default {
  setup(ctx) {
    tap();
    // The methods whose function has another name, or whose result is no JSON.
    const others: Record<string, (p: Fields) => unknown> = {
      'db.namespace': (p) => direct('db.namespace', p),
      'localFolders.declarations': (p) => direct('localFolders.declarations', p),
      'http.fetch': async (p) => (await ctx.http.fetch(String(p.url))).text(),
      'events.subscribe': (p) => void ctx.events.on(p.eventPattern as 'issue.created', (event) => Promise.resolve(void heard.push(event))),
      'span.record': (p) => ctx.tracer.startSpan(String(p.name)).end(),
      log: (p) => ctx.logger.info(String(p.message)),
    };
    ctx.actions.register('host', async ({ method, params }) => {
      const [name, p] = [method as string, params as Fields];
      return await (name in others ? others[name]?.(p) : call(ctx, name, p));
    });
    ctx.actions.register('heard', () => Promise.resolve(heard));
    ctx.actions.register('transcript', () => Promise.resolve(transcript));
    ctx.actions.register('sessionEvents', () => Promise.resolve(sessionEvents));
    return Promise.resolve();
  },
} satisfies Feature;
