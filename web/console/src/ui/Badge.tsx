import type { ReactNode } from 'react';

export type Tone = 'plain' | 'accent' | 'attention' | 'good' | 'bad' | 'info';

export function Badge({ tone = 'plain', title, children }: { tone?: Tone; title?: string; children: ReactNode }) {
  return <span className="badge" data-tone={tone} title={title}>{children}</span>;
}
