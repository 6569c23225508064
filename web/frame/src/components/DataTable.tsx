import { ArrowDown, ArrowUp, ChevronLeft, ChevronRight, ChevronsUpDown } from 'lucide-react';
import { isValidElement, useState, type ReactNode } from 'react';
import { Button, Empty, Loading } from './basics.tsx';

type Row = Record<string, unknown>;
type Direction = 'asc' | 'desc';

interface Props {
  columns: { key: string; header: string; render?: (value: unknown, row: Row) => ReactNode; sortable?: boolean; width?: string }[];
  rows: Row[];
  loading?: boolean;
  emptyMessage?: string;
  totalCount?: number;
  page?: number;
  pageSize?: number;
  onPageChange?: (page: number) => void;
  onSort?: (key: string, direction: Direction) => void;
}

const text = (value: unknown) => (typeof value === 'string' ? value : value == null ? '' : JSON.stringify(value));
const collator = new Intl.Collator(undefined, { numeric: true });
const compare = (a: unknown, b: unknown) => (typeof a === 'number' && typeof b === 'number' ? a - b : collator.compare(text(a), text(b)));
const orders = { asc: { name: 'ascending', Icon: ArrowUp }, desc: { name: 'descending', Icon: ArrowDown } } as const;

/** It sorts the rows itself unless there is an onSort, and cuts them into pages if it has them all. */
export function DataTable({ columns, rows, loading, emptyMessage = 'No rows', totalCount = rows.length, page, pageSize, onPageChange, onSort }: Props) {
  const [sort, setSort] = useState<{ key: string; direction: Direction }>();
  const [turned, setTurned] = useState(page ?? 0);
  const size = pageSize || (onPageChange ? rows.length : 0);
  const pages = size ? Math.ceil(totalCount / size) : 1;
  const current = Math.max(0, Math.min(pages - 1, onPageChange ? (page ?? turned) : turned));
  const first = current * size;
  const sorted = sort && !onSort ? rows.toSorted((a, b) => compare(a[sort.key], b[sort.key]) * (sort.direction === 'asc' ? 1 : -1)) : rows;
  const shown = size && rows.length > size ? sorted.slice(first, first + size) : sorted;
  function turn(to: number) {
    setTurned(to);
    onPageChange?.(to);
  }
  function sortBy(key: string) {
    const direction = sort?.key === key && sort.direction === 'asc' ? 'desc' : 'asc';
    setSort({ key, direction });
    onSort?.(key, direction);
  }
  return (
    <div className="sdk-card sdk-table">
      <div>
        <table aria-busy={loading}>
          <thead>
            <tr>{columns.map(({ key, header, sortable, width }, i) => {
              const { name, Icon } = sort?.key === key ? orders[sort.direction] : { name: undefined, Icon: ChevronsUpDown };
              return (
                <th key={i} style={{ width }} aria-sort={name}>
                  {sortable ? <button type="button" className="sdk-row" onClick={() => sortBy(key)}>{header}<Icon /></button> : header}
                </th>
              );
            })}</tr>
          </thead>
          <tbody>{shown.map((row, i) => (
            <tr key={text(row.id ?? i)}>{columns.map(({ key, render }, j) => (
              <td key={j}>{render ? render(row[key], row) : isValidElement(row[key]) ? row[key] : text(row[key])}</td>
            ))}</tr>
          ))}</tbody>
        </table>
      </div>
      {shown.length === 0 && (loading ? <Loading /> : <Empty>{emptyMessage}</Empty>)}
      {pages > 1 && (
        <footer className="sdk-row">
          <small>{first + 1}–{Math.min(totalCount, first + size)} of {totalCount}</small>
          <Button aria-label="Previous page" disabled={current === 0} onClick={() => turn(current - 1)}><ChevronLeft /></Button>
          <Button aria-label="Next page" disabled={current === pages - 1} onClick={() => turn(current + 1)}><ChevronRight /></Button>
        </footer>
      )}
    </div>
  );
}
