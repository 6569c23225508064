import { memo } from 'react';
import { renderMarkdown, type LinkProps } from '../../../frame/src/components/markdown.tsx';
import { appRoute } from '../../../frame/src/protocol.ts';
import '../../../frame/src/components/markdown.css';

/** A path is one of Paperclip's, such as /BER/issues/BER-1. One that is relative leads nowhere here. */
function Link({ to, title, children }: LinkProps) {
  if (URL.canParse(to)) return <a href={to} title={title ?? to} target="_blank" rel="noreferrer">{children}</a>;
  return /^#?\/\w/.test(to) ? <a href={to.startsWith('#') ? to : appRoute + to} title={title}>{children}</a> : children;
}

export const Markdown = memo(function Markdown({ text }: { text: string }) {
  return <div className="sdk-markdown">{renderMarkdown(text, { Link })}</div>;
});
