import { Bold, Code, Heading2, Italic, Link, List, TextQuote } from 'lucide-react';
import { useRef, useState, type KeyboardEvent } from 'react';
import { Button } from './basics.tsx';
import { MarkdownBlock } from './MarkdownBlock.tsx';

interface Props {
  value: string;
  onChange: (value: string) => void;
  placeholder?: string;
  className?: string;
  contentClassName?: string;
  onBlur?: () => void;
  bordered?: boolean;
  readOnly?: boolean;
  onSubmit?: () => void;
}

/** One with an end goes around the selection, and any other before each of its lines. */
const formats = [
  { name: 'Bold', Icon: Bold, key: 'b', start: '**', end: '**' },
  { name: 'Italic', Icon: Italic, key: 'i', start: '*', end: '*' },
  { name: 'Code', Icon: Code, key: 'e', start: '`', end: '`' },
  { name: 'Link', Icon: Link, key: 'k', start: '[', end: '](https://)' },
  { name: 'Heading', Icon: Heading2, start: '## ' },
  { name: 'List', Icon: List, start: '- ' },
  { name: 'Quote', Icon: TextQuote, start: '> ' },
];

function apply(area: HTMLTextAreaElement, { start, end }: (typeof formats)[number]) {
  const from = end ? area.selectionStart : area.value.slice(0, area.selectionStart).lastIndexOf('\n') + 1;
  const text = area.value.slice(from, area.selectionEnd);
  area.focus();
  area.selectionStart = from;
  document.execCommand('insertText', false, end ? start + text + end : text.replace(/^/gm, start)); // the one way that can be undone
  if (end) area.setSelectionRange(from + start.length, from + start.length + text.length);
}

/** It edits the source, so saving never rewrites what the user did not touch. */
export function MarkdownEditor({ value, onChange, placeholder, className = '', contentClassName = '', onBlur, bordered = true, readOnly, onSubmit }: Props) {
  const area = useRef<HTMLTextAreaElement>(null);
  const [previewing, setPreviewing] = useState(false);
  const reading = readOnly || previewing;
  const content = `sdk-content mdxeditor-root-contenteditable ${contentClassName}`; // plugins set the height by that name
  function press(event: KeyboardEvent<HTMLTextAreaElement>) {
    if (!(event.ctrlKey || event.metaKey) || event.altKey) return;
    const format = formats.find(({ key }) => key === event.key);
    if (format) apply(event.currentTarget, format);
    else if (event.key === 'Enter') onSubmit?.();
    else return;
    event.preventDefault();
  }
  return (
    <div className={`sdk-editor ${bordered ? 'sdk-card' : ''} ${className}`} onBlur={(event) => event.currentTarget.contains(event.relatedTarget) || onBlur?.()}>
      {!readOnly && (
        <header className="sdk-row">
          {formats.map((format) => (
            <Button key={format.name} data-variant="quiet" title={format.name} disabled={previewing} onClick={() => apply(area.current!, format)}><format.Icon /></Button>
          ))}
          <Button data-variant="quiet" aria-pressed={previewing} onClick={() => setPreviewing(!previewing)}>Preview</Button>
        </header>
      )}
      <textarea ref={area} className={content} hidden={reading} aria-label={placeholder ?? 'Markdown'} placeholder={placeholder}
        value={value} onChange={(event) => onChange(event.target.value)} onKeyDown={press} />
      {reading && <MarkdownBlock className={content} content={value} />}
    </div>
  );
}
