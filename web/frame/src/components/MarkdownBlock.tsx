// Markdown becomes React's elements by way of marked's tokens. No HTML is ever made of it, so any that it holds stays text.
import { Marked, type MarkedToken, type Token, type Tokens } from 'marked';
import { createElement, Fragment, useMemo, type ReactNode } from 'react';
import { useHostNavigation } from '../hooks.ts';

interface Props {
  content: string;
  className?: string;
  enableWikiLinks?: boolean;
  wikiLinkRoot?: string;
  resolveWikiLinkHref?: (target: string, label: string) => string | null | undefined;
}

interface WikiLink {
  type: 'wiki';
  raw: string;
  target: string;
  label: string;
}

const plain = new Marked();
const withWikiLinks = new Marked({
  extensions: [{
    name: 'wiki',
    level: 'inline',
    tokenizer(source): WikiLink | undefined {
      const [raw, target, label] = /^\[\[([^[\]|\n]+)(?:\|([^[\]\n]+))?\]\]/.exec(source) ?? [];
      return raw && target ? { type: 'wiki', raw, target: target.trim(), label: (label ?? target).trim() } : undefined;
    },
  }],
});

/** Turns entities into their characters. The parser is shown nothing but the entity. */
const decode = (text: string) => text.replace(/&#?\w+;/g, (entity) => new DOMParser().parseFromString(`<body>${entity}`, 'text/html').body.textContent);

/** The prefix keeps a heading from taking one of the page's own ids. */
const anchor = (heading: string) => `md-${heading.toLowerCase().replace(/[^\p{L}\p{N}_ -]/gu, '').replaceAll(' ', '-')}`;

function Link({ to, title, children }: { to: string; title?: string; children: ReactNode }) {
  const { linkProps } = useHostNavigation();
  if (to.startsWith('#')) return <a href={`#md-${to.slice(1)}`} title={title}>{children}</a>;
  const protocol = URL.canParse(to) ? new URL(to).protocol : undefined;
  if (protocol && !['http:', 'https:', 'mailto:'].includes(protocol)) return children;
  return <a {...linkProps(to, protocol ? { target: '_blank', rel: 'noreferrer' } : {})} title={title}>{children}</a>;
}

function render(tokens: Token[], resolve: NonNullable<Props['resolveWikiLinkHref']>): ReactNode {
  const inner = (token: { tokens?: Token[] }) => render(token.tokens ?? [], resolve);
  const row = (Cell: 'th' | 'td', cells: Tokens.TableCell[], key?: number) =>
    <tr key={key}>{cells.map((cell, i) => <Cell key={i} style={{ textAlign: cell.align ?? undefined }}>{inner(cell)}</Cell>)}</tr>;

  function element(token: MarkedToken | WikiLink): ReactNode {
    switch (token.type) {
      case 'space': case 'def': return null;
      case 'br': case 'hr': return createElement(token.type);
      case 'strong': case 'em': case 'del': case 'blockquote': return createElement(token.type, null, inner(token));
      case 'heading': return createElement(`h${token.depth}`, { id: anchor(token.text) }, inner(token));
      case 'paragraph': return <p>{inner(token)}</p>;
      case 'text': return token.tokens ? inner(token) : decode(token.text);
      case 'escape': return token.text;
      case 'codespan': return <code>{token.text}</code>;
      case 'code': return <pre><code>{token.text}</code></pre>;
      case 'html': return /^<!--(?:(?!-->).)*-->\s*$/s.test(token.raw) ? null : token.block ? <p>{token.raw}</p> : token.raw;
      case 'list': return createElement(token.ordered ? 'ol' : 'ul', token.ordered ? { start: token.start } : null, render(token.items, resolve));
      case 'list_item': return <li data-task={token.task || undefined}>{inner(token)}</li>;
      case 'checkbox': return <input type="checkbox" checked={token.checked} disabled />;
      case 'table': return <table><thead>{row('th', token.header)}</thead><tbody>{token.rows.map((cells, i) => row('td', cells, i))}</tbody></table>;
      case 'link': return <Link to={decode(token.href)} title={token.title ?? undefined}>{inner(token)}</Link>;
      // A frame can fetch no picture, so one that is elsewhere becomes a link.
      case 'image': return token.href.startsWith('data:image/') ? <img src={token.href} alt={token.text} /> : <Link to={token.href}>{token.text || token.href}</Link>;
      case 'wiki': {
        const to = resolve(token.target, token.label);
        return to ? <Link to={to}>{token.label}</Link> : token.raw;
      }
    }
  }
  return tokens.map((token, i) => <Fragment key={i}>{element(token as MarkedToken)}</Fragment>);
}

export function MarkdownBlock({ content, className = '', enableWikiLinks, wikiLinkRoot = '/wiki/page', resolveWikiLinkHref }: Props) {
  const body = useMemo(() => {
    function underRoot(target: string) {
      const [path = '', part] = target.split('#');
      return `${wikiLinkRoot.replace(/\/$/, '')}/${path.split('/').map(encodeURIComponent).join('/')}${part ? `#${encodeURIComponent(part)}` : ''}`;
    }
    return render((enableWikiLinks ? withWikiLinks : plain).lexer(content ?? ''), resolveWikiLinkHref ?? underRoot);
  }, [content, enableWikiLinks, wikiLinkRoot, resolveWikiLinkHref]);
  return <div className={`sdk-markdown ${className}`}>{body}</div>;
}
