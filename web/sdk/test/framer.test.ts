// However the transport cuts the byte stream, the same messages come out.
import { expect, test } from 'vitest';
import { creditFrame, dataFrame, Framer } from '../src/wire/framer.ts';
import { compact, members, parts } from '../src/wire/json.ts';
import { seeded } from './setup.ts';

type Random = ReturnType<typeof seeded>;

function conversation(random: Random, limit: number): { bytes: Buffer; messages: unknown[] } {
  const pieces: Uint8Array[] = [];
  const messages: unknown[] = [];
  for (let left = 1 + random(20); left > 0; left--) {
    const [kind, id] = [random(4), random(2 ** 32)];
    if (kind === 0) {
      const count = random(2 ** 32);
      pieces.push(creditFrame(id, count));
      messages.push({ id, count });
    } else if (kind === 1) {
      const data = Array.from({ length: random(50) }, () => [0x0a, 0x0d, 0xfe, 0xff, 0][random(5)] ?? 0);
      pieces.push(dataFrame(id, Uint8Array.from(data)));
      messages.push({ id, length: data.length, data });
    } else {
      // Most lines end within a few bytes of the limit.
      const size = [random(limit), limit - 2 + random(5), limit + random(3000)][random(3)] ?? 0;
      let text = '';
      for (let bytes = 0, next; bytes < size; bytes += Buffer.byteLength(next)) {
        text += next = ['a', '{', 'é', '🚢', '\r.'][random(5)] ?? '';
      }
      const line = Buffer.from(text);
      pieces.push(line, Buffer.from(random(2) ? '\n' : '\r\n'));
      messages.push(line.length > limit ? { start: line.toString('utf8', 0, Math.min(limit, 1024)) } : { text });
    }
  }
  return { bytes: Buffer.concat(pieces), messages };
}

function split(bytes: Buffer, limit: number, nextSize: () => number): unknown[] {
  const messages: unknown[] = [];
  const framer = new Framer(limit, {
    framed: () => true,
    line: (text) => messages.push({ text }),
    oversized: (start) => messages.push({ start }),
    credit: (id, count) => messages.push({ id, count }),
    data: (id, length) => {
      const data: number[] = [];
      messages.push({ id, length, data });
      return (piece) => data.push(...piece);
    },
  });
  for (let at = 0; at < bytes.length; ) {
    const chunk = new Uint8Array(bytes.subarray(at, (at += nextSize())));
    framer.push(chunk);
    chunk.fill(0); // a transport may reuse it
  }
  return messages;
}

test('any chunking gives the messages that were sent', () => {
  for (let seed = 1; seed <= 200; seed++) {
    const random = seeded(seed);
    const limit = [4, 40, 1024, 1500][seed % 4] ?? 0;
    const { bytes, messages } = conversation(random, limit);
    for (const nextSize of [() => 1, () => random(12), () => random(4000), () => bytes.length]) {
      expect(split(bytes, limit, nextSize), `seed ${seed}`).toEqual(messages);
    }
  }
});

test('JSON text is taken apart as a parser would', () => {
  const random = seeded(1);
  const text = () => Array.from({ length: random(5) }, () => '"\\{}[],: a'[random(10)]).join('');
  const several = (depth: number) => Array.from({ length: random(4) }, () => value(depth + 1));
  const object = (depth: number) => Object.fromEntries(several(depth).map((member) => [text(), member]));
  const value = (depth: number): unknown =>
    [text, () => random(99), () => null, () => several(depth), () => object(depth)][random(depth > 3 ? 3 : 5)]?.();
  for (let round = 0; round < 500; round++) {
    const [array, record] = [several(0), object(0)];
    expect(parts(JSON.stringify(array, null, 2)).map(compact)).toEqual(array.map((one) => JSON.stringify(one)));
    const found = [...members(JSON.stringify(record, null, '\t'))].map(([name, written]) => [name, JSON.parse(written) as unknown]);
    expect(found).toEqual(Object.entries(record));
  }
});
