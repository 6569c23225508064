import { Check, ChevronsUpDown } from 'lucide-react';
import { useId, useRef, useState, type KeyboardEvent } from 'react';
import { Empty, matches, Problem } from './basics.tsx';
import { useList } from './lists.ts';

interface Choice {
  value: string;
  label: string;
  detail?: string | null;
  /** It is not offered, but is still named if it is the value. */
  retired?: boolean;
}

interface Common {
  companyId?: string | null;
  value: string;
  placeholder?: string;
  noneLabel?: string;
  searchPlaceholder?: string;
  emptyMessage?: string;
  className?: string;
  onConfirm?: () => void;
}

interface PickerProps extends Common {
  choices: Choice[];
  problem?: string;
  onOpen: () => void;
  onPick: (value: string) => void;
}

function Picker({ choices, problem, value, noneLabel = 'None', searchPlaceholder = 'Search', className = '', ...props }: PickerProps) {
  const id = useId();
  const menu = useRef<HTMLDivElement>(null);
  const [search, setSearch] = useState('');
  const [pointed, setPointed] = useState(value);
  const found = [{ value: '', label: noneLabel }, ...choices].filter((one) => !one.retired && matches(`${one.label} ${one.detail ?? ''}`, search));
  const active = Math.max(0, found.findIndex((one) => one.value === pointed));
  const chosen = choices.find((one) => one.value === value);
  function open() {
    setSearch('');
    setPointed(value);
    props.onOpen();
  }
  function pick(choice?: Choice) {
    menu.current?.hidePopover();
    if (!choice) return;
    props.onPick(choice.value);
    props.onConfirm?.();
  }
  function press(event: KeyboardEvent) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      const next = (active + step + found.length) % found.length;
      setPointed(found[next]?.value ?? '');
      document.getElementById(id + next)?.scrollIntoView({ block: 'nearest' });
    } else if (event.key === 'Enter' || event.key === 'Tab') pick(found[active]);
    else if (event.key === 'Escape') pick();
    else return;
    if (event.key !== 'Tab') event.preventDefault();
  }
  return (
    <>
      <button type="button" className={`sdk-button sdk-picker ${className}`} popoverTarget={`${id}menu`} aria-haspopup="listbox" data-empty={!chosen || undefined}>
        <span className="sdk-clip">{chosen?.label ?? props.placeholder}</span><ChevronsUpDown />
      </button>
      {/* The click stops here, or a label around the picker would open it again. */}
      <div ref={menu} id={`${id}menu`} className="sdk-card sdk-menu" popover="auto" onClick={(event) => event.preventDefault()}
        onBeforeToggle={(event) => event.newState === 'open' && open()}>
        <input ref={(input) => input?.setAttribute('autofocus', '')} role="combobox" aria-expanded aria-controls={id} aria-activedescendant={id + active}
          aria-label={searchPlaceholder} placeholder={searchPlaceholder} value={search} onChange={(event) => setSearch(event.target.value)} onKeyDown={press} />
        <div id={id} role="listbox" tabIndex={-1}>
          {found.map((one, i) => (
            <div key={one.value} id={id + i} className="sdk-row" role="option" aria-selected={i === active} onPointerMove={() => setPointed(one.value)} onClick={() => pick(one)}>
              <span className="sdk-grow sdk-clip">{one.label} <small>{one.detail}</small></span>{one.value === value && <Check />}
            </div>
          ))}
        </div>
        {problem ? <Problem message={problem} /> : !found.some((one) => one.value) && <Empty>{props.emptyMessage ?? 'Nothing found'}</Empty>}
      </div>
    </>
  );
}

interface AssigneeProps extends Common {
  onChange: (value: string, selection: { assigneeAgentId: string | null; assigneeUserId: string | null }) => void;
  includeUsers?: boolean;
  includeTerminatedAgents?: boolean;
}

export function AssigneePicker({ onChange, includeUsers = true, includeTerminatedAgents, placeholder = 'Assignee', noneLabel = 'No assignee', ...props }: AssigneeProps) {
  const agents = useList('agents', props.companyId);
  const members = useList('members', props.companyId, {}, includeUsers);
  const choices = [
    ...(members.items ?? []).filter((one) => one.principalType === 'user')
      .map((one) => ({ value: `user:${one.principalId}`, label: one.name ?? one.principalId, retired: one.status !== 'active' })),
    ...(agents.items ?? [])
      .map((one) => ({ value: `agent:${one.id}`, label: one.name, detail: one.title ?? one.role, retired: one.status === 'terminated' && !includeTerminatedAgents })),
  ];
  const idOf = (value: string, kind: string) => (value.startsWith(kind) ? value.slice(kind.length) : null);
  return (
    <Picker {...props} {...{ choices, placeholder, noneLabel }} problem={agents.problem ?? members.problem} onOpen={() => [agents, members].forEach((list) => list.reload())}
      onPick={(value) => onChange(value, { assigneeAgentId: idOf(value, 'agent:'), assigneeUserId: idOf(value, 'user:') })} />
  );
}

interface ProjectProps extends Common {
  onChange: (projectId: string) => void;
  includeArchived?: boolean;
}

export function ProjectPicker({ onChange, includeArchived, placeholder = 'Project', noneLabel = 'No project', ...props }: ProjectProps) {
  const { items = [], problem, reload } = useList('projects', props.companyId);
  const choices = items.map((one) => ({ value: one.id, label: one.name, retired: Boolean(one.archivedAt) && !includeArchived }));
  return <Picker {...props} {...{ choices, placeholder, noneLabel, problem }} onOpen={reload} onPick={onChange} />;
}
