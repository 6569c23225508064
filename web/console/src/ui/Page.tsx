import type { ReactNode } from 'react';

interface Props {
  title: ReactNode;
  /** What stands beside the title, such as badges. */
  beside?: ReactNode;
  actions?: ReactNode;
  /** The body has no padding, and its children do the scrolling. */
  full?: boolean;
  children: ReactNode;
}

export function Page({ title, beside, actions, full, children }: Props) {
  return (
    <section className="page">
      <header>
        <h1 className="clip">{title}</h1>
        {beside}
        {actions && <div className="actions">{actions}</div>}
      </header>
      <div className={full ? 'body full' : 'body'}>{children}</div>
    </section>
  );
}

/** On a phone the row of tabs scrolls, and the current one may be beyond its edge. */
const reveal = (tab: HTMLElement | null) => void tab?.scrollIntoView({ block: 'nearest', inline: 'nearest' });

export function Tabs({ tabs }: { tabs: { label: ReactNode; href: string; current: boolean }[] }) {
  return (
    <nav className="tabs">
      {tabs.map((tab) => <a key={tab.href} ref={tab.current ? reveal : undefined} href={tab.href} aria-current={tab.current ? 'page' : undefined}>{tab.label}</a>)}
    </nav>
  );
}
