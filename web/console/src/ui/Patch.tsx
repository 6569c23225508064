// A patch, file by file. However big it is, only so much is drawn until the reader asks for more.
import { ChevronRight } from 'lucide-react';
import { useMemo, useState } from 'react';
import { Badge } from './Badge.tsx';
import { Button } from './Button.tsx';
import { parsePatch, type FilePatch } from './parsePatch.ts';
import './patch.css';

const filesAtOnce = 200, linesAtOnce = 1000, openLines = 2000, maxLine = 2000;

/** Spells out the characters that would hide or reorder what a reviewer reads. */
export const visible = (text: string): string =>
  text.replace(/(?!\t)[\p{Cc}\p{Bidi_Control}]/gu, (c) => (c === '\r' ? '␍' : `<U+${c.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}>`));

export function Counts({ added, deleted }: { added: number; deleted: number }) {
  return <span className="patch-counts mono"><span data-tone="good">+{added}</span> <span data-tone="bad">−{deleted}</span></span>;
}

export function Patch({ text }: { text: string }) {
  const files = useMemo(() => parsePatch(text), [text]);
  const [shown, setShown] = useState(filesAtOnce);
  let room = openLines;
  return (
    <div className="stack">
      {files.slice(0, shown).map((file) => {
        const open = file.lines.length <= Math.min(room, linesAtOnce);
        if (open) room -= file.lines.length;
        return <File key={`${file.notes[0]} ${file.path}`} file={file} startOpen={open} />;
      })}
      {files.length > shown && <Button onClick={() => setShown(shown + filesAtOnce)}>Show more files ({files.length - shown} left)</Button>}
    </div>
  );
}

function File({ file, startOpen }: { file: FilePatch; startOpen: boolean }) {
  const [open, setOpen] = useState(startOpen);
  const [shown, setShown] = useState(linesAtOnce);
  const left = file.lines.length - shown;
  return (
    <details className="patch card" data-path={file.path} open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary className="row" data-item="long">
        <ChevronRight />
        <span className="mono prose">{visible(file.path)}</span>
        {file.notes.map((note) => <Badge key={note}>{visible(note)}</Badge>)}
        <span className="grow" />
        {file.lines.length > 0 && <Counts {...file} />}
      </summary>
      {open && file.lines.slice(0, shown).map((line, i) => (
        <div key={i} className="patch-line mono" data-kind={line.kind}>
          <i data-number={line.before} /><i data-number={line.after} />
          <span>{visible(line.text.slice(0, maxLine))}{line.text.length > maxLine && <em> … {line.text.length - maxLine} more characters</em>}</span>
        </div>
      ))}
      {open && left > 0 && <Button kind="quiet" onClick={() => setShown(shown + linesAtOnce)}>Show more lines ({left} left)</Button>}
    </details>
  );
}
