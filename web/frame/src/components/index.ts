// The components of Paperclip's SDK.
import './components.css';
import './markdown.css';

export { ActionBar } from './ActionBar.tsx';
export { ErrorBoundary, KeyValueList, Spinner, StatusBadge } from './basics.tsx';
export { MetricCard, TimeseriesChart } from './charts.tsx';
export { DataTable } from './DataTable.tsx';
export { FileTree } from './FileTree.tsx';
export { JsonTree, LogView } from './inspect.tsx';
export { IssuesList } from './IssuesList.tsx';
export { ManagedRoutinesList } from './ManagedRoutinesList.tsx';
export { MarkdownBlock } from './MarkdownBlock.tsx';
export { MarkdownEditor } from './MarkdownEditor.tsx';
export { AssigneePicker, ProjectPicker } from './pickers.tsx';
