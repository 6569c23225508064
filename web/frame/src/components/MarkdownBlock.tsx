import { useMemo } from 'react';
import { useHostNavigation } from '../hooks.ts';
import { renderMarkdown, type LinkProps } from './markdown.tsx';

interface Props {
  content: string;
  className?: string;
  enableWikiLinks?: boolean;
  wikiLinkRoot?: string;
  resolveWikiLinkHref?: (target: string, label: string) => string | null | undefined;
}

function Link({ to, title, children }: LinkProps) {
  const { linkProps } = useHostNavigation();
  if (to.startsWith('#')) return <a href={`#md-${to.slice(1)}`} title={title}>{children}</a>;
  return <a {...linkProps(to, URL.canParse(to) ? { target: '_blank', rel: 'noreferrer' } : {})} title={title}>{children}</a>;
}

export function MarkdownBlock({ content, className = '', enableWikiLinks, wikiLinkRoot = '/wiki/page', resolveWikiLinkHref }: Props) {
  const body = useMemo(() => {
    function underRoot(target: string) {
      const [path = '', part] = target.split('#');
      return `${wikiLinkRoot.replace(/\/$/, '')}/${path.split('/').map(encodeURIComponent).join('/')}${part ? `#${encodeURIComponent(part)}` : ''}`;
    }
    return renderMarkdown(content ?? '', { Link, pictures: true, resolveWiki: enableWikiLinks ? resolveWikiLinkHref ?? underRoot : undefined });
  }, [content, enableWikiLinks, wikiLinkRoot, resolveWikiLinkHref]);
  return <div className={`sdk-markdown ${className}`}>{body}</div>;
}
