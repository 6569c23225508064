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

export function Tabs({ tabs }: { tabs: { label: ReactNode; href: string; current: boolean }[] }) {
  return (
    <nav className="tabs">
      {tabs.map((tab) => <a key={tab.href} href={tab.href} aria-current={tab.current ? 'page' : undefined}>{tab.label}</a>)}
    </nav>
  );
}
