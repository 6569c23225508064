// A shell in a page: a Kernel runs it, and xterm.js shows it.
import { Kernel } from '@berth/sdk';
import { FitAddon } from '@xterm/addon-fit';
import { Terminal } from '@xterm/xterm';
import '@xterm/xterm/css/xterm.css';

const form = document.querySelector('form')!;
const status = document.querySelector('output')!;

form.addEventListener('submit', (event) => {
  event.preventDefault();
  const fields = new FormData(form);
  const kernel = new Kernel(`${fields.get('origin') as string}/kernel.js`, (fields.get('token') as string).trim());
  const term = new Terminal({ cursorBlink: true });
  const stop = (why: string) => {
    status.value = why;
    term.dispose();
    form.hidden = false;
    void kernel.close();
  };
  form.hidden = true;
  status.value = 'Starting…';
  shell(kernel, term, fields.get('sysroot') as File).then(stop, (error: Error) => stop(error.message));
});

/** Runs a shell on a terminal, and says how it ended. */
async function shell(kernel: Kernel, term: Terminal, sysroot: File): Promise<string> {
  const place = document.querySelector('main')!;
  const fit = new FitAddon();
  term.loadAddon(fit);
  term.open(place);
  const observer = new ResizeObserver(() => fit.fit());
  observer.observe(place);

  // Keys wait in a queue until the Kernel asks for them.
  const keys = new ReadableStream<Uint8Array>({
    start: (queue) => void term.onData((text) => queue.enqueue(new TextEncoder().encode(text))),
  }).getReader();
  kernel.onStreamIn(async () => (await keys.read()).value ?? null);

  // The promise keeps a program from printing faster than the terminal draws.
  kernel.onStreamOut((_stream, bytes) => new Promise<void>((drawn) => term.write(bytes, drawn)));

  const ended = new Promise<string>((resolve) => {
    kernel.onProcessEvent(({ SessionStarted, ProcessStarted, SessionEnded }) => {
      if (SessionStarted) {
        const resize = () => kernel.resizeTty(SessionStarted.stream_id, term.cols, term.rows);
        resize();
        term.onResize(resize);
      }
      if (ProcessStarted) status.value = `Last started: ${ProcessStarted.argv.join(' ')} (pid ${ProcessStarted.pid})`;
      if (SessionEnded) {
        const { result } = SessionEnded;
        resolve('Err' in result ? result.Err : result.Ok === null ? 'A signal ended the shell.' : `The shell exited with ${result.Ok}.`);
      }
    });
  });

  try {
    await kernel.start();
    await kernel.untar('/', new Uint8Array(await sysroot.arrayBuffer()));
    await kernel.run(['/bin/sh'], ['HOME=/root', 'PATH=/usr/bin:/bin:/usr/sbin:/sbin', 'TERM=xterm-256color'], '/root', false);
    term.focus();
    return await ended;
  } finally {
    observer.disconnect();
  }
}
