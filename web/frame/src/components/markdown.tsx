// Markdown becomes React's elements by way of marked's tokens. No HTML is ever made of it, so any that it holds stays text.
import { Marked, type MarkedToken, type Token, type Tokens } from 'marked';
import { createElement, Fragment, type ComponentType, type ReactNode } from 'react';

/** to is a path, or an http, https or mailto URL. */
export interface LinkProps {
  to: string;
  title?: string;
  children: ReactNode;
}

/** What differs between the console and a plugin's frame. */
interface Style {
  Link: ComponentType<LinkProps>;
  /** Shows the pictures that are data: URLs. */
  pictures?: boolean;
  /** Turns on [[wiki links]]. */
  resolveWiki?: (target: string, label: string) => string | null | undefined;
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

function render(tokens: Token[], style: Style): ReactNode {
  const { Link, pictures, resolveWiki } = style;
  const inner = (token: { tokens?: Token[] }) => render(token.tokens ?? [], style);
  const link = (to: string, children: ReactNode, title?: string) =>
    URL.canParse(to) && !['http:', 'https:', 'mailto:'].includes(new URL(to).protocol) ? children : <Link to={to} title={title}>{children}</Link>;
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
      case 'list': return createElement(token.ordered ? 'ol' : 'ul', token.ordered ? { start: token.start } : null, render(token.items, style));
      case 'list_item': return <li data-task={token.task || undefined}>{inner(token)}</li>;
      case 'checkbox': return <input type="checkbox" checked={token.checked} disabled />;
      case 'table': return <table><thead>{row('th', token.header)}</thead><tbody>{token.rows.map((cells, i) => row('td', cells, i))}</tbody></table>;
      case 'link': return link(decode(token.href), inner(token), token.title ?? undefined);
      // No picture is fetched, so one that is elsewhere becomes a link.
      case 'image': return pictures && token.href.startsWith('data:image/') ? <img src={token.href} alt={token.text} /> : link(token.href, token.text || token.href);
      case 'wiki': {
        const to = resolveWiki?.(token.target, token.label);
        return to ? link(to, token.label) : token.raw;
      }
    }
  }
  return tokens.map((token, i) => <Fragment key={i}>{element(token as MarkedToken)}</Fragment>);
}

export function renderMarkdown(text: string, style: Style): ReactNode {
  try {
    return render((style.resolveWiki ? withWikiLinks : plain).lexer(text), style);
  } catch {
    return <pre>{text}</pre>; // it nests deeper than the stack
  }
}
