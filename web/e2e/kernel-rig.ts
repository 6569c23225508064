// What the tests of Kernel share: a busybox sysroot, and a page whose Kernel records all that it is told.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import type { Kernel, KernelEvent } from '@berth/sdk';
import type { Page } from 'playwright-core';

export const example = join(import.meta.dirname, '../../examples/browser-shell');
export const sysroot = execFileSync(join(example, 'sysroot.sh'), { maxBuffer: 64 << 20 });

export interface Rig {
  kernel: Kernel;
  events: KernelEvent[];
  /** The kind of each event and callback, in order. */
  order: string[];
  errors: string[];
  /** Resolves once a condition holds. It is looked at after each callback. */
  until: (ok: () => unknown) => Promise<void>;
  /** What a stream has written, a character for each byte. */
  text: (stream: number, stderr?: boolean) => string;
  /** Starts a script. */
  sh: (script: string, piped: boolean) => Promise<Started>;
  watch: (sid: number) => Started;
  /** Queues input. */
  type: (stream: number, input: string | Uint8Array | null) => void;
  /** What the output handlers return. */
  hold?: (stream: number) => Promise<void> | undefined;
}

export interface Started {
  sid: number;
  stream: number;
  ended: Promise<unknown>;
  /** Resolves once it has ended and its stream has closed. */
  done: Promise<{ result: unknown; out: string; err: string }>;
}

declare global {
  const rig: Rig;
  const sysrootBytes: Uint8Array;
}

/** Gives a page the globals `Kernel`, from /kernel.js, and `sysrootBytes`. */
export async function load(page: Page): Promise<void> {
  await page.evaluate(`import('/kernel.js').then(({ Kernel }) => { globalThis.Kernel = Kernel; })`);
  await page.evaluate((text) => {
    Object.assign(globalThis, { sysrootBytes: Uint8Array.from(atob(text), (c) => c.charCodeAt(0)) });
  }, sysroot.toString('base64'));
}

/** Gives a page the global `rig`, with a Kernel that has started and has the sysroot. */
export async function boot(page: Page): Promise<void> {
  await load(page);
  await page.evaluate(async () => {
    const kernel = new (globalThis as unknown as { Kernel: typeof Kernel }).Kernel('/kernel.js');
    const texts = new Map<string, string>();
    const inputs = new Map<number, (Uint8Array | null)[]>();
    const closed = new Set<number>();
    let waiting: (() => boolean)[] = [];
    const wake = () => void (waiting = waiting.filter((satisfied) => !satisfied()));
    const note = (kind: string) => (self.order.push(kind), wake());
    const self: Rig = {
      kernel,
      events: [],
      order: [],
      errors: [],
      until: (ok) => new Promise((resolve) => (waiting.push(() => Boolean(ok()) && (resolve(), true)), wake())),
      text: (stream, stderr = false) => texts.get(`${stream} ${stderr}`) ?? '',
      sh: async (script, piped) => self.watch(await kernel.run(['/bin/sh', '-c', script], ['PATH=/usr/bin'], '/root', piped)),
      watch(sid) {
        const stream = self.events.find((e) => e.SessionStarted?.sid === sid)?.SessionStarted?.stream_id ?? NaN;
        const end = () => self.events.find((e) => e.SessionEnded?.sid === sid)?.SessionEnded?.result;
        const outcome = () => ({ result: end(), out: self.text(stream), err: self.text(stream, true) });
        return { sid, stream, ended: self.until(end).then(end), done: self.until(() => end() && closed.has(stream)).then(outcome) };
      },
      type(stream, input) {
        inputs.set(stream, [...(inputs.get(stream) ?? []), typeof input === 'string' ? new TextEncoder().encode(input) : input]);
        wake();
      },
    };
    const output = (stderr: boolean) => (stream: number, data: Uint8Array) => {
      texts.set(`${stream} ${stderr}`, self.text(stream, stderr) + Array.from(data, (byte) => String.fromCharCode(byte)).join(''));
      note(stderr ? 'stderr' : 'stdout');
      return self.hold?.(stream);
    };
    kernel.onStreamOut(output(false));
    kernel.onStreamErr(output(true));
    kernel.onStreamIn(async (stream) => {
      note('stdin');
      await self.until(() => inputs.get(stream)?.length);
      return inputs.get(stream)?.shift() ?? null;
    });
    kernel.onStreamClosed((stream) => (closed.add(stream), note('closed')));
    kernel.onProcessEvent((event) => (self.events.push(event), note(Object.keys(event).join())));
    kernel.onError((error) => (self.errors.push((error as Error).message), wake()));
    Object.assign(globalThis, { rig: self });
    await kernel.start();
    await kernel.untar('/', sysrootBytes);
  });
}
