// How far a terminal's output gets ahead of the page, as docs/limits.md has it. make limits runs this.
import { expect } from 'vitest';
import { Framer, type Sink } from '../sdk/src/wire/framer.ts';
import { limit } from './limit.ts';
import { connect, stopClock, test } from './limit-rig.ts';
import { shows, start, visit } from './screen.ts';

const row = 'output that waits for the page to parse it';
const piece = 2 << 10;

/** Reads one direction of a connection. */
function reader(sink: Partial<Sink>) {
  const framer = new Framer(1 << 24, { framed: () => true, line() {}, oversized() {}, credit() {}, data: () => undefined, ...sink });
  return ({ payload }: { payload: string | Buffer }) => framer.push(Buffer.from(payload));
}

// xterm.js parses on a timer, so it stops with the clock. What the page takes from then on shows only in its credit,
// which it gives a quarter of a window at a time. So each case first has it parse as much as makes one credit fall due at `at` bytes.
for (const [name, offset] of [['under', -2 * piece], ['over', 2 * piece]] as const) {
  test(`output just ${name} what may wait to be parsed`, async ({ berth, page }) => {
    const [most, window] = [limit(row), limit(row, 1)];
    const [step, at] = [window / 4, most + offset];
    let received = 0, credit = 0;
    page.on('websocket', (socket) => {
      socket.on('framereceived', reader({ data: (_, length) => void (received += length) }));
      socket.on('framesent', reader({ credit: (_, count) => void (credit += count) }));
    });
    const client = await connect(berth);
    const { id: session } = await start(berth, '--', 'sh', '-c', 'stty raw -echo; echo ready; exec cat');
    const print = (text: string) => client.call('session.type', { session, text });
    /** Prints in pieces that arrive one by one, until the page has had so many bytes. */
    async function printTo(total: number) {
      while (received < total) {
        const next = Math.min(total, (Math.floor(received / piece) + 1) * piece);
        await print('.'.repeat(next - received));
        await expect.poll(() => received, { interval: 5 }).toBe(next);
      }
    }
    await page.clock.install();
    await page.reload();
    await visit(page, 'session', session);
    await shows(page, 'ready');

    const due = Math.ceil((received + at) / step) * step;
    await printTo(due - at);
    await stopClock(page);
    const given = offset < 0 ? due : due - step;
    await printTo(given + window);
    await print('\r\nheld');
    await berth.run('wait', session, '--for', 'held');
    expect({ credit, received }).toEqual({ credit: given, received: given + window });
    await print('\r\nthe end');
    await page.clock.resume();
    await shows(page, 'the end');
  });
}
