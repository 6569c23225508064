// The peer of the vt benchmark. For each line "COLS ROWS FILE" on its input, it
// plays the file in xterm.js, and prints how long that took and the screen's text.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { Terminal } from "@xterm/headless";

async function feed(cols: number, rows: number, input: Uint8Array) {
  const term = new Terminal({ cols, rows, scrollback: 10000, allowProposedApi: true, logLevel: "off" });
  // One write is its fastest: between two, it may give way to a timer.
  const write = () => new Promise<void>((done) => term.write(input, done));
  await write(); // fills the scrollback
  const start = process.hrtime.bigint();
  await write();
  const took = Number(process.hrtime.bigint() - start);
  const buffer = term.buffer.active;
  const lines = Array.from({ length: rows }, (_, y) => buffer.getLine(buffer.baseY + y)?.translateToString(true));
  term.dispose();
  return { Took: took, Screen: lines.join("\n") };
}

async function main() {
  for await (const line of createInterface({ input: process.stdin })) {
    const [cols, rows, ...path] = line.split(" ");
    console.log(JSON.stringify(await feed(Number(cols), Number(rows), readFileSync(path.join(" ")))));
  }
}

void main();
