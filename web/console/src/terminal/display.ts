// An xterm.js terminal in a box: its size, colours, links, clipboard and touch. It knows nothing of sessions.
import { FitAddon } from '@xterm/addon-fit';
import { Unicode11Addon } from '@xterm/addon-unicode11';
import { WebLinksAddon } from '@xterm/addon-web-links';
import { Terminal } from '@xterm/xterm';
import '@xterm/xterm/css/xterm.css';
import { toast } from '../ui/toast.tsx';
import { onThemeChange, readTheme } from './palette.ts';

export interface Size {
  cols: number;
  rows: number;
}

const fontSize = 13, leastFontSize = 7;
const maxCells = 1000;
const maxPaste = 16 << 20;
/** xterm.js parses a piece without yielding, so small pieces keep the page responsive. */
const pieceSize = 4 << 10;
/** How much output may wait to be parsed. */
const highWater = 64 << 10;

function openLink(_: MouseEvent, address: string): void {
  if (/^https?:\/\//i.test(address)) window.open(address, '_blank', 'noopener,noreferrer');
}

export class Display {
  readonly term: Terminal;
  /** Called when the box or the colours have changed. */
  onChange = (): void => {};
  readonly #box: HTMLElement;
  readonly #fit = new FitAddon();
  #unparsed = 0;
  #stalledAt = -Infinity;

  /** The display lasts until signal aborts. Ctrl-\ moves the focus from the terminal to box. */
  constructor(box: HTMLElement, signal: AbortSignal) {
    this.#box = box;
    const term = (this.term = new Terminal({
      allowProposedApi: true, // for the widths of Unicode 11
      fontFamily: getComputedStyle(box).getPropertyValue('--mono'), fontSize, lineHeight: 1.15,
      scrollback: 10_000, theme: readTheme(), minimumContrastRatio: 3, macOptionClickForcesSelection: true, logLevel: 'off',
      // The text of an OSC 8 link can say anything, so its tooltip says where it leads.
      linkHandler: { activate: openLink, hover: (_, address) => (box.title = address), leave: () => (box.title = '') },
    }));
    for (const addon of [this.#fit, new Unicode11Addon(), new WebLinksAddon(openLink)]) term.loadAddon(addon);
    term.unicode.activeVersion = '11';
    term.open(box);
    term.textarea?.setAttribute('tabindex', '-1'); // Tab stops at the box, since it could not leave the terminal
    term.attachCustomKeyEventHandler((event) => !this.#shortcut(event));
    box.addEventListener('paste', (event) => this.#paste(event), { capture: true, signal });
    this.#scrollByTouch(signal);

    const observer = new ResizeObserver(() => this.onChange());
    observer.observe(box);
    onThemeChange(() => {
      term.options.theme = readTheme();
      this.onChange();
    }, signal);
    signal.addEventListener('abort', () => {
      observer.disconnect();
      term.dispose();
    });
  }

  /** Takes as many cells as the box has room for. */
  fill(): Size {
    this.term.options.fontSize = fontSize;
    const room = this.#room();
    this.term.resize(Math.min(room.cols, maxCells), Math.min(room.rows, maxCells));
    return { cols: this.term.cols, rows: this.term.rows };
  }

  /** Takes a size that someone else chose, in the largest type that fits. What still does not fit scrolls. */
  shrinkTo(size: Size): void {
    this.term.resize(size.cols, size.rows);
    this.term.options.fontSize = fontSize;
    const room = this.#room();
    const scale = Math.min(1, room.cols / size.cols, room.rows / size.rows);
    this.term.options.fontSize = Math.max(leastFontSize, Math.floor(fontSize * scale * 2) / 2);
  }

  /** Scrolls the box to the cursor's row, where it is too small for the whole screen. */
  revealCursor(): void {
    const { scrollHeight, clientHeight } = this.#box;
    this.#box.scrollTop = (scrollHeight * (this.term.buffer.active.cursorY + 4)) / this.term.rows - clientHeight;
  }

  #room(): Size {
    const room = this.#fit.proposeDimensions();
    return room && room.cols > 0 && room.rows > 0 ? room : this.term;
  }

  /** Empties the terminal, in order with what was written before. */
  clear(): void {
    this.#stalledAt = -Infinity;
    this.term.write('\x18\x1bc');
  }

  /** Resolves when there is room for more, which is what holds a stream's credit back. */
  async write(bytes: Uint8Array): Promise<void> {
    this.#unparsed += bytes.length;
    for (let at = 0; at < bytes.length; at += pieceSize) this.term.write(bytes.subarray(at, at + pieceSize));
    const parsed = new Promise<void>((resolve) => this.term.write('', () => {
      this.#unparsed -= bytes.length;
      resolve();
    }));
    if (this.#unparsed < highWater) return;
    this.#stalledAt = performance.now();
    await parsed;
  }

  /** Whether output has lately come faster than it could be shown. */
  get behind(): boolean {
    return this.#unparsed >= highWater || performance.now() - this.#stalledAt < 500;
  }

  /** Handles the keys that are the page's and not the program's. */
  #shortcut(event: KeyboardEvent): boolean {
    const copy = event.shiftKey && event.key.toLowerCase() === 'c';
    if (!event.ctrlKey || event.altKey || !(copy || event.key === '\\')) return false;
    event.preventDefault();
    if (event.type !== 'keydown') return true;
    if (copy) document.execCommand('copy'); // navigator.clipboard is missing on plain HTTP
    else this.#box.focus();
    return true;
  }

  #paste(event: ClipboardEvent): void {
    event.preventDefault();
    event.stopPropagation();
    const text = event.clipboardData?.getData('text/plain') ?? '';
    if (text.length > maxPaste) toast('Nothing was pasted: the limit is 16 million characters. Put the text in a file instead.', 'bad');
    else if (text) this.term.paste(text.replaceAll('\x1b', '')); // or the text could end its own paste, and go on as keys
  }

  /** xterm.js scrolls only by wheel. A program with the mouse or the whole screen gets a drag as wheel steps. */
  #scrollByTouch(signal: AbortSignal): void {
    const { term } = this, box = this.#box;
    // A touch keeps its first target, and the rows' elements come and go, so this uses a captured pointer.
    let from = 0;
    box.addEventListener('pointerdown', (event) => (from = event.clientY), { signal });
    box.addEventListener('pointermove', ({ pointerType, pointerId, clientX, clientY }) => {
      const lines = Math.trunc((from - clientY) / fontSize);
      if (pointerType !== 'touch' || lines === 0) return;
      box.setPointerCapture(pointerId);
      from -= lines * fontSize;
      if (term.buffer.active.type === 'normal' && term.modes.mouseTrackingMode === 'none') return term.scrollLines(lines);
      term.element?.dispatchEvent(new WheelEvent('wheel', { deltaY: lines, deltaMode: WheelEvent.DOM_DELTA_LINE, clientX, clientY }));
    }, { signal });
  }
}
