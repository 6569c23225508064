// A kind of row is data. These are its table and its buttons.
import type { MethodName } from '@berth/sdk';
import type { LucideIcon } from 'lucide-react';
import { useState, type ComponentType, type ReactNode } from 'react';
import { useBoard } from '../../lib/board.tsx';
import { Age, formatTime } from '../../ui/Age.tsx';
import { Badge, type Tone } from '../../ui/Badge.tsx';
import { Button } from '../../ui/Button.tsx';
import { Form, Shown, spaced, type Input, type Values } from './form.tsx';

export interface Row {
  id: string;
  status?: string;
}

export interface Action<T> {
  label: string;
  icon?: LucideIcon;
  kind?: 'primary' | 'danger';
  when?: (row: T) => boolean;
  /** With either of these it opens a dialog first. */
  inputs?: Input[] | ((row: T) => Input[]);
  warning?: string;
  /** The dialog starts with the row's values. */
  edits?: boolean;
  /** Whoever may not call it has no button. */
  method: MethodName;
  /** By default they are the row's id and the values. */
  params?: (row: T, values: Values) => object;
  /** Gets the method's result. With stays, the dialog stays open and shows what this returns. */
  done?: (result: never) => ReactNode | void;
  stays?: boolean;
}

/** A field, or a heading and what is under it. A phone shows the first three. */
export type Column<T> = Input | [label: string, cell: (row: T) => ReactNode];

export interface Kind<T extends Row> {
  /** The word in its routes. */
  word: string;
  label: string;
  icon: LucideIcon;
  /** What these are for, which an empty list says. */
  about: string;
  /** The starts of the types of the events that outdate it. */
  on: string[];
  list: MethodName;
  /** Its list has no pages. */
  whole?: boolean;
  /** The daemon searches its list. */
  searched?: boolean;
  /** With this, each row has a page. */
  show?: MethodName;
  name: (row: T) => string;
  columns: Column<T>[];
  facts?: Input[];
  /** The buttons above its list. */
  tools?: Action<undefined>[];
  actions?: Action<T>[];
  /** What a row's page has below its facts. */
  More?: ComponentType<{ row: T }>;
  /** What plugins call it. */
  entityType?: string;
}

const tones: Record<string, Tone> = {
  running: 'info', queued: 'info', in_progress: 'info', pending: 'info', paused: 'attention', suspended: 'attention',
  active: 'good', succeeded: 'good', completed: 'good', achieved: 'good', accepted: 'good', allow: 'good', error: 'bad', failed: 'bad', deny: 'bad',
};

export const Status = ({ of }: { of?: string }) => of && <Badge tone={tones[of]}>{spaced(of)}</Badge>;
export const status: Column<Row> = ['Status', (row) => <Status of={row.status} />];

export const when = (time?: string | null): ReactNode => time && formatTime(time);
export const ago = (time?: string | null): ReactNode => time && <span className="muted"><Age since={time} /> ago</span>;

export function Actions<T extends Row | undefined>({ actions = [], row, name }: { actions?: Action<T>[]; row: T; name?: string }) {
  const { call, can } = useBoard();
  const [open, setOpen] = useState<Action<T>>();
  const inputsOf = ({ inputs = [] }: Action<T>) => (Array.isArray(inputs) ? inputs : inputs(row));
  async function run({ method, params, done, stays }: Action<T>, values: Values) {
    const result = await call(method, params?.(row, values) ?? { id: row?.id, ...values });
    const shown = done?.(result as never);
    return stays ? shown ?? undefined : undefined;
  }
  return (
    <>
      {actions.filter((action) => can(action.method) && (action.when?.(row) ?? true)).map((action) => (
        <Button key={action.label} kind={action.kind} icon={action.icon}
          onClick={() => (inputsOf(action).length > 0 || action.warning ? setOpen(action) : run(action, {}))}>{action.label}</Button>
      ))}
      {open && (
        <Form title={[open.label, name].join(' ')} action={open.edits ? 'Save' : open.label} inputs={inputsOf(open)} row={open.edits ? row : undefined}
          onSubmit={(values) => run(open, values)} onClose={() => setOpen(undefined)}>
          {open.warning && <p>{open.warning}</p>}
        </Form>
      )}
    </>
  );
}

export function Table<T extends Row>({ rows, columns, actions, empty }: { rows: T[]; columns: Column<T>[]; actions?: Action<T>[]; empty?: string }) {
  if (rows.length === 0) return <p className="card padded muted">{empty}</p>;
  const width = (i: number) => (i < 3 ? undefined : 'wide-only');
  return (
    <div className="card company-table">
      <table className="table">
        <thead><tr>{columns.map((one, i) => <th key={i} className={width(i)}>{Array.isArray(one) ? one[0] : one.label}</th>)}{actions && <td />}</tr></thead>
        <tbody>
          {rows.map((row) => (
            <tr key={row.id}>
              {columns.map((one, i) => <td key={i} className={width(i)}>{Array.isArray(one) ? one[1](row) : <Shown input={one} row={row} />}</td>)}
              {actions && <td><div className="actions"><Actions actions={actions} row={row} /></div></td>}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

export function Section({ title, beside, children }: { title: string; beside?: ReactNode; children: ReactNode }) {
  return <section className="stack" aria-label={title}><header className="row"><h2 className="grow">{title}</h2>{beside}</header>{children}</section>;
}
