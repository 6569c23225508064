// Reads a JSON array of jobs, plays each in xterm.js, and prints a JSON array
// of what the terminals then show.
import { readFileSync } from "node:fs";
import { Unicode11Addon } from "@xterm/addon-unicode11";
import { type IBufferCell, type ITerminalAddon, Terminal } from "@xterm/headless";

interface Job {
  Cols: number;
  Rows: number;
  Input: string | null; // base64
  ResizeTo: number; // columns, after the input; 0 for no change
}

function color(isRGB: boolean, value: number): string {
  return isRGB ? `#${value.toString(16).padStart(6, "0")}` : `${value}`;
}

function look(c: IBufferCell): string {
  const bg = color(c.isBgRGB(), c.getBgColor());
  if (c.getChars() === "") return c.isBgDefault() ? "" : `-1,${bg},0`;
  const flags = [
    c.isBold(), c.isDim(), c.isItalic(), c.isBlink(), c.isInverse(),
    c.isInvisible(), c.isStrikethrough(), c.isOverline(), c.isUnderline(),
  ];
  const attrs = flags.reduce((bits, on, i) => (on ? bits | (1 << i) : bits), 0);
  if (attrs === 0 && c.isFgDefault() && c.isBgDefault()) return "";
  return `${color(c.isFgRGB(), c.getFgColor())},${bg},${attrs}`;
}

async function play(job: Job) {
  const term = new Terminal({
    cols: job.Cols, rows: job.Rows, scrollback: 10000,
    allowProposedApi: true, reflowCursorLine: true, logLevel: "off",
  });
  term.loadAddon(new Unicode11Addon() as ITerminalAddon);
  term.unicode.activeVersion = "11";
  let [replies, title] = ["", ""];
  term.onData((data) => (replies += data));
  term.onTitleChange((text) => (title = text));
  await new Promise<void>((done) => term.write(Buffer.from(job.Input ?? "", "base64"), done));
  if (job.ResizeTo > 0) term.resize(job.ResizeTo, job.Rows);

  const buffer = term.buffer.active;
  const lines: string[] = [];
  for (let y = 0; y < buffer.length; y++) {
    let [line, pen] = ["", ""];
    for (let x = 0; x < term.cols; x++) {
      const cell = buffer.getLine(y)?.getCell(x);
      if (!cell || cell.getWidth() === 0) continue;
      if (look(cell) !== pen) line += `‹${(pen = look(cell))}›`;
      line += cell.getChars() || " ";
    }
    lines.push(line);
  }
  const modes = term.modes;
  const picture = {
    Lines: lines,
    Col: Math.min(buffer.cursorX, term.cols - 1),
    Row: buffer.cursorY,
    Title: title,
    Replies: replies,
    Alt: buffer.type === "alternate",
    AppCursor: modes.applicationCursorKeysMode,
    AppKeypad: modes.applicationKeypadMode,
    Insert: modes.insertMode,
    Origin: modes.originMode,
    Wrap: modes.wraparoundMode,
    Mouse: modes.mouseTrackingMode !== "none",
    Paste: modes.bracketedPasteMode,
    Focus: modes.sendFocusMode,
  };
  term.dispose();
  return picture;
}

const jobs = JSON.parse(readFileSync(0, "utf8")) as Job[];
void Promise.all(jobs.map(play)).then((pictures) => console.log(JSON.stringify(pictures)));
