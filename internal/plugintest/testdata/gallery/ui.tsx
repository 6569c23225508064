// Every component of the SDK. What their callbacks are told goes into the last <output>.
import {
  ActionBar, AssigneePicker, DataTable, ErrorBoundary, FileTree, IssuesList, JsonTree, KeyValueList, LogView, ManagedRoutinesList,
  MarkdownBlock, MarkdownEditor, MetricCard, ProjectPicker, Spinner, StatusBadge, TimeseriesChart, useHostContext, type FileTreeNode,
} from '@paperclipai/plugin-sdk/ui';
import { useState, type ReactNode } from 'react';

const markup = '<b id=forged>';
const day = (n: number) => new Date(Date.UTC(2026, 0, n + 1, 12)).toISOString();
const values = [12, 18, 15, 27, 22, -8, 31, 44];
const series = values.map((value, i) => ({ timestamp: day(i), value, label: `day ${i}` }));
const node = (path: string, children?: FileTreeNode[]): FileTreeNode => ({ path, name: path.split('/').at(-1)!, kind: children ? 'dir' : 'file', children: children ?? [] });
const nodes = [node('wiki', [node('wiki/index.md'), node('wiki/log.md')]), node('constructor'), node(markup)];
const markdown = `## Release notes
Some **bold**, \`<code> &amp;\` &copy; ${markup} and [[guide/start here|a page]], [[nowhere]], \`[[code]]\`.

<img src=x onerror="throw 1" id=forged>

[script](javascript:alert(1)) [hidden](java&#9;script:alert(1)) [site](https://example.invalid/?a&amp;b) ![picture](https://example.invalid/p.png)

> A quotation

- [x] done
- [ ] open

| name | count |
| --- | ---: |
| pages | 7 |
`;

function Throws(): never {
  throw new Error(`thrown ${markup}`);
}

const Part = ({ name, children }: { name: string; children: ReactNode }) => <section aria-label={name} className="space-y-3 min-w-0">{children}</section>;

export function Pickers() {
  const [assignee, setAssignee] = useState({ value: '', ids: {} });
  const [project, setProject] = useState('');
  return (
    <div className="flex flex-wrap items-center gap-2">
      <label>Maintainer <AssigneePicker value={assignee.value} onChange={(value, ids) => setAssignee({ value, ids })} /></label>
      <ProjectPicker value={project} onChange={setProject} />
      <output>{JSON.stringify({ ...assignee.ids, project })}</output>
    </div>
  );
}

export function Gallery() {
  const [told, setTold] = useState('');
  const tell = (name: string) => (...args: unknown[]) => setTold(`${name} ${JSON.stringify(args)}`);
  const [text, setText] = useState('plain');
  const [checked, setChecked] = useState(['wiki/log.md']);
  const [selected, setSelected] = useState<string>();
  const columns = [{ key: 'name', header: 'Name' }, { key: 'size', header: 'Size', sortable: true }];
  const rows = [{ id: 1, name: markup, size: 10 }, { id: 2, name: 'two', size: 9 }, { id: 3, name: 'three', size: 100 }];
  return (
    <main className="grid gap-6 p-5" style={{ gridTemplateColumns: 'repeat(auto-fill, minmax(min(360px, 100%), 1fr))' }}>
      <Part name="Figures">
        <div className="grid grid-cols-2 gap-3">
          <MetricCard label="Synced" value={12840} trend={{ direction: 'up', percentage: 12.5 }} sparkline={values} />
          <MetricCard label="Latency" value={0.0004} unit="s" trend={{ direction: 'flat' }} sparkline={[1, 1]} />
        </div>
        <div className="flex items-center gap-2">{(['ok', 'warning', 'error', 'info', 'pending'] as const).map((one) => <StatusBadge key={one} label={one} status={one} />)}<Spinner label="Working" /></div>
        <KeyValueList pairs={[{ label: 'Owner', value: markup }, { label: 'Failures', value: 0 }]} />
        <ErrorBoundary onError={(error) => tell('caught')(error.message)}><Throws /></ErrorBoundary>
      </Part>
      <Part name="Line"><TimeseriesChart title="Pages" yLabel="pages" data={series} /></Part>
      <Part name="Bars"><TimeseriesChart title="Edits" type="bar" data={[...series, { timestamp: 'never', value: 1 }]} /></Part>
      <Part name="Markdown"><MarkdownBlock content={markdown} enableWikiLinks resolveWikiLinkHref={(target) => (target === 'nowhere' ? null : `/gallery/${encodeURI(target)}`)} /></Part>
      <Part name="Editor">
        <MarkdownEditor value={text} onChange={setText} onSubmit={() => tell('submit')(text)} />
        <ActionBar onSuccess={tell('success')} actions={[
          { label: 'Double', actionKey: 'double', params: { n: 21 }, variant: 'primary' },
          { label: 'Break', actionKey: 'fail', variant: 'destructive', confirm: true, confirmMessage: 'Really?' },
        ]} />
        <LogView autoScroll maxHeight="120px" entries={series.map((one, i) => ({ ...one, level: i % 3 ? 'info' : 'error', message: `${one.label} ${markup}` }))} />
      </Part>
      <Part name="Files">
        <FileTree nodes={nodes} showCheckboxes checkedPaths={checked} onToggleCheck={(path) => setChecked([...checked, path])} selectedFile={selected} onSelectFile={setSelected}
          fileBadges={{ 'wiki/log.md': { label: 'stale', status: 'warning' } }} />
        <JsonTree data={{ name: markup, list: [1, null, { deep: true }] }} />
      </Part>
      <Part name="Table"><DataTable columns={columns} rows={rows} pageSize={2} /></Part>
      <Part name="Paged table"><DataTable columns={columns} rows={rows} page={1} pageSize={3} totalCount={7} onPageChange={tell('page')} onSort={tell('sort')} /></Part>
      <Part name="Issues"><IssuesList companyId={useHostContext().companyId} projectId="Site" filters={{ status: 'in_progress,done' }} viewStateKey="view" /></Part>
      <Part name="Routines">
        <ManagedRoutinesList agents={[{ id: 'ada', name: 'Ada' }]} runningRoutineKey="index"
          onRunNow={({ key }) => tell('run')(key)} onToggleEnabled={({ key }, enabled) => tell('toggle')(key, enabled)} routines={[
            { key: 'lint', routineId: '1', title: 'Lint', status: 'active', assigneeAgentId: 'ada', cronExpression: '0 3 * * *', lastRunAt: day(3) },
            { key: 'index', routineId: '2', title: 'Index', status: 'paused', missingRefs: [{ resourceKind: 'agent', resourceKey: 'keeper' }] },
          ]} />
      </Part>
      <Part name="Pickers"><Pickers /></Part>
      <output>{told}</output>
    </main>
  );
}
