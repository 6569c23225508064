// Views of raw material: a log, and JSON.
import { useLayoutEffect, useRef, useState } from 'react';
import { Button, Empty, formatTime, Loading } from './basics.tsx';

interface LogProps {
  entries: { timestamp: string; level: 'info' | 'warn' | 'error' | 'debug'; message: string; meta?: object }[];
  maxHeight?: string;
  autoScroll?: boolean;
  loading?: boolean;
}

const statuses = { info: 'info', warn: 'warning', error: 'error', debug: 'pending' };

/** With autoScroll it follows the end, except while the user has scrolled away from it. */
export function LogView({ entries, maxHeight = '400px', autoScroll, loading }: LogProps) {
  const box = useRef<HTMLDivElement>(null);
  const atEnd = useRef(true);
  useLayoutEffect(() => {
    if (autoScroll && atEnd.current) box.current?.scrollTo(0, box.current.scrollHeight);
  });
  return (
    <div ref={box} className="sdk-card sdk-log" role="log" tabIndex={0} style={{ maxHeight }}
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => (atEnd.current = scrollHeight - scrollTop - clientHeight < 24)}>
      {entries.map(({ timestamp, level, message, meta }, i) => (
        <div key={i} data-status={statuses[level]}>
          <time title={timestamp}>{formatTime(timestamp, { timeStyle: 'medium', hourCycle: 'h23' })}</time>
          <b>{level}</b>
          <span>{message} {meta && <small>{JSON.stringify(meta)}</small>}</span>
        </div>
      ))}
      {loading ? <Loading /> : entries.length === 0 && <Empty>Nothing is logged</Empty>}
    </div>
  );
}

export function JsonTree({ data, defaultExpandDepth = 2 }: { data: unknown; defaultExpandDepth?: number }) {
  return <div className="sdk-json"><Branch value={data} depth={defaultExpandDepth} /></div>;
}

/** How many of a branch's children are added at a time. */
const batch = 200;

function Branch({ name, value, depth }: { name?: string; value: unknown; depth: number }) {
  const [open, setOpen] = useState(depth > 0);
  const [limit, setLimit] = useState(batch);
  const label = name !== undefined && `${name}: `;
  const children: [string, unknown][] = typeof value === 'object' && value !== null ? Object.entries(value) : [];
  if (children.length === 0) {
    return <p>{label}<span data-type={typeof value}>{typeof value === 'string' || typeof value === 'object' ? JSON.stringify(value) : `${value as number}`}</span></p>;
  }
  return (
    <details open={open} onToggle={(event) => event.target === event.currentTarget && setOpen(event.currentTarget.open)}>
      <summary>{label}<small>{Array.isArray(value) ? `[${children.length}]` : `{${children.length}}`}</small></summary>
      {open && (
        <div>
          {children.slice(0, limit).map(([key, child]) => <Branch key={key} name={key} value={child} depth={depth - 1} />)}
          {children.length > limit && <Button onClick={() => setLimit(limit + batch)}>Show more</Button>}
        </div>
      )}
    </details>
  );
}
