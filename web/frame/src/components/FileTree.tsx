import { ChevronRight, FileText, Folder, FolderOpen } from 'lucide-react';
import { useState, type KeyboardEvent } from 'react';
import { Empty, Loading, Problem, StatusBadge, type Status } from './basics.tsx';

interface Node {
  name: string;
  path: string;
  kind: 'dir' | 'file';
  children: Node[];
}

interface Props {
  nodes: Node[];
  selectedFile?: string | null;
  expandedPaths?: Iterable<string>;
  checkedPaths?: Iterable<string>;
  onToggleDir?: (path: string) => void;
  onSelectFile?: (path: string) => void;
  onToggleCheck?: (path: string, kind: Node['kind']) => void;
  fileBadges?: Record<string, { label: string; status: Status; tooltip?: string } | undefined>;
  fileTones?: Record<string, 'default' | 'warning' | 'error' | 'muted' | undefined>;
  showCheckboxes?: boolean;
  wrapLabels?: boolean;
  loading?: boolean;
  error?: { message: string; retry?: () => void } | null;
  empty?: { title?: string; description?: string };
  ariaLabel?: string;
}

const leaves = (node: Node): string[] => (node.kind === 'dir' && node.children.length > 0 ? node.children.flatMap(leaves) : [node.path]);

/** A file may be called constructor. */
const lookUp = <T,>(table: Record<string, T> | undefined, path: string) => (table && Object.hasOwn(table, path) ? table[path] : undefined);

/** Without expandedPaths it remembers the open folders itself. */
export function FileTree({ nodes, selectedFile, expandedPaths, showCheckboxes, wrapLabels = true, loading, error, empty, ...props }: Props) {
  const [opened, setOpened] = useState<string[]>([]);
  const [focused, setFocused] = useState<string>();
  if (error) return <Problem {...error} />;
  if (loading) return <Loading />;
  if (nodes.length === 0) return <Empty><b>{empty?.title ?? 'No files'}</b>{empty?.description}</Empty>;

  const expanded = new Set(expandedPaths ?? opened);
  const checked = new Set(props.checkedPaths);
  const flatten = (list: Node[], level: number): { node: Node; level: number; open?: boolean }[] => list.flatMap((node) => {
    const open = node.kind === 'dir' ? expanded.has(node.path) : undefined;
    return [{ node, level, open }, ...(open ? flatten(node.children, level + 1) : [])];
  });
  const rows = flatten(nodes, 1);
  const tabStop = [focused, selectedFile].map((path) => rows.findIndex(({ node }) => node.path === path)).find((i) => i >= 0) ?? 0;

  function activate({ kind, path }: Node) {
    if (kind !== 'dir') return props.onSelectFile?.(path);
    setOpened(opened.includes(path) ? opened.filter((other) => other !== path) : [...opened, path]);
    props.onToggleDir?.(path);
  }
  function press(event: KeyboardEvent, i: number) {
    const { node, level, open } = rows[i]!;
    const focus = (to: number) => (event.currentTarget.parentElement?.children[to] as HTMLElement | undefined)?.focus();
    const keys: Record<string, () => unknown> = {
      'ArrowDown': () => focus(i + 1),
      'ArrowUp': () => focus(i - 1),
      'Home': () => focus(0),
      'End': () => focus(rows.length - 1),
      'ArrowRight': () => (open ? focus(i + 1) : open === false && activate(node)),
      'ArrowLeft': () => (open ? activate(node) : focus(rows.slice(0, i).findLastIndex((row) => row.level < level))),
      'Enter': () => activate(node),
      ' ': () => (showCheckboxes ? props.onToggleCheck?.(node.path, node.kind) : activate(node)),
    };
    if (keys[event.key]) event.preventDefault();
    keys[event.key]?.();
  }
  function checkbox(node: Node) {
    const marks = leaves(node).map((path) => checked.has(path));
    return (
      <input type="checkbox" tabIndex={-1} aria-label={node.name} checked={!marks.includes(false)}
        ref={(input) => void (input && (input.indeterminate = marks.includes(true) && marks.includes(false)))}
        onClick={(event) => event.stopPropagation()} onChange={() => props.onToggleCheck?.(node.path, node.kind)} />
    );
  }
  return (
    <div className="sdk-tree" role="tree" aria-label={props.ariaLabel ?? 'Files'}>
      {rows.map(({ node, level, open }, i) => {
        const badge = lookUp(props.fileBadges, node.path);
        const Icon = open ? FolderOpen : open === false ? Folder : FileText;
        return (
          <div key={`${node.kind} ${node.path}`} className="sdk-row" role="treeitem" aria-level={level} aria-expanded={open} aria-selected={node.path === selectedFile}
            data-status={lookUp(props.fileTones, node.path)} tabIndex={i === tabStop ? 0 : -1} style={{ paddingLeft: 14 * level - 10 }}
            onClick={() => activate(node)} onKeyDown={(event) => press(event, i)} onFocus={() => setFocused(node.path)}>
            <ChevronRight />
            {showCheckboxes && checkbox(node)}
            <Icon />
            <span className={wrapLabels ? 'sdk-grow' : 'sdk-grow sdk-clip'} title={node.path}>{node.name}</span>
            {badge && <span title={badge.tooltip}><StatusBadge {...badge} /></span>}
          </div>
        );
      })}
    </div>
  );
}
