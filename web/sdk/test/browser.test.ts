// /kernel.js in Chromium.
import { expect } from 'vitest';
import { test } from '../../e2e/harness.ts';
import type * as SDK from '../src/index.ts';

test('a page has sessions over a MessageChannel, and a client by its cookie', async ({ berth, page }) => {
  await berth.run('run', '--name', 'seen', '--', 'true');
  const sdk = await page.evaluateHandle<typeof SDK>('import("/kernel.js")');
  const got = await sdk.evaluate(async ({ Client, KernelSession }) => {
    const { port1, port2 } = new MessageChannel();
    const host = new KernelSession(port1, { expectNonce: 'n' }, { window: 1000 });
    const plugin = new KernelSession(port2, { nonce: 'n' });
    host.handle<string>('size', async (id) => {
      let size = 0;
      for await (const chunk of host.getInboundStream(id) ?? []) size += chunk.length;
      return size;
    });
    const { streamId, write, end } = plugin.openOutboundStream({});
    void write(new Uint8Array(100_000)).then(end);
    const size = await plugin.call('size', streamId);
    await new Promise<void>((resolve) => {
      host.onPeerClose(resolve);
      plugin.dispose();
    });
    return { size, names: (await new Client().session.list({ all: true })).map((session) => session.name) };
  });
  expect(got).toEqual({ size: 100_000, names: ['seen'] });
});
