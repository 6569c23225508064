// Shows the end of a piped session's two logs, and follows them. It acknowledges nothing, so a lossless reader misses nothing.
import type { Attachment, Extent, Offsets } from '@berth/sdk';
import type { Display } from './display.ts';
import { drain, Feed } from './feed.ts';

const tailSize = 128 << 10;
/** A tail that has been behind for this long starts again at the end. */
const maxLagMs = 1000;

const startOf = (log: Extent) => Math.max(log.oldest, log.end - tailSize, log.gaps?.at(-1)?.to ?? 0);

export function tail(display: Display, session: string, life: AbortSignal): Feed {
  Object.assign(display.term.options, { convertEol: true, disableStdin: true, cursorInactiveStyle: 'none' });
  display.onChange = () => display.fill();
  display.fill();
  const feed = new Feed(async (wire, signal, opened) => {
    const logs = (await wire.call('session.offsets', { session }, { signal })) as Offsets;
    const from = startOf(logs.stdout), stderrFrom = startOf(logs.stderr);
    const { stdout, stderr } = (await wire.call('session.attach', { session, from, stderrFrom })) as Attachment;
    if (!signal.aborted) {
      opened();
      display.clear();
      if (from + stderrFrom > 0) display.term.writeln('\x1b[2mEarlier output is left out here; berth logs prints it.\x1b[m');
    }
    let currentAt = performance.now(), shown = 0;
    const show = (stream: number, before = '', after = '') => {
      const decoder = new TextDecoder(); // one for each log, so that the other cannot split a character
      return drain(wire, stream, signal, async (bytes) => {
        if (!display.behind || (shown += bytes.length) < 4 * tailSize) currentAt = performance.now();
        if (performance.now() - currentAt > maxLagMs) return feed.restart();
        await display.write(new TextEncoder().encode(before + decoder.decode(bytes, { stream: true }) + after));
      });
    };
    await Promise.all([show(stdout.stream), stderr && show(stderr.stream, '\x1b[31m', '\x1b[39m')]);
  }, life);
  feed.restart();
  return feed;
}
