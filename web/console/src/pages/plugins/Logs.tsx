// A plugin's log, as it grows.
import type { PluginLogLine } from '@berth/sdk';
import { ScrollText } from 'lucide-react';
import { memo, useEffect, useLayoutEffect, useRef, useState } from 'react';
import { berth } from '../../lib/berth.ts';
import type { Live, Loaded } from '../../lib/query.ts';
import { Await, Note } from '../../ui/Note.tsx';
import { visible } from '../../ui/Patch.tsx';

const maxLines = 1000;
/** The least time between two reads, so that a flood costs few. */
const restMs = 100;
const levels = ['debug', 'info', 'warn', 'error'];
const tones: Record<string, string> = { info: 'info', warn: 'attention', error: 'bad' };

function useLog(plugin: string): Live<PluginLogLine[]> {
  const [log, setLog] = useState<Loaded<PluginLogLine[]>>({});
  const [round, setRound] = useState(0);
  useEffect(() => {
    const life = new AbortController();
    async function follow() {
      for (let data: PluginLogLine[] = [], after: number | undefined; ;) {
        const page = await berth.call('plugin.logs', { plugin, after, wait: after !== undefined }, { signal: life.signal });
        after = page.cursor;
        data = [...data, ...page.lines].slice(-maxLines);
        setLog({ data });
        await new Promise((resume) => setTimeout(resume, restMs));
      }
    }
    follow().catch((error: unknown) => life.signal.aborted || setLog({ error }));
    return () => life.abort();
  }, [plugin, round]);
  return { ...log, reload: () => setRound(round + 1) };
}

const Line = memo(({ line: { time, level, source, message, meta } }: { line: PluginLogLine }) => (
  <div data-tone={tones[level] ?? 'plain'}>
    <time className="muted" dateTime={time} title={time}>{new Date(time).toTimeString().slice(0, 8)}</time>
    <b title={`${level}, from ${source}`}>{source === 'log' ? level : source}</b>
    <span className="prose">{message.split('\n').map(visible).join('\n')} {meta !== undefined && <span className="muted">{visible(JSON.stringify(meta))}</span>}</span>
  </div>
));

/** It follows the end, except while the user has scrolled away from it. */
export function Logs({ plugin }: { plugin: string }) {
  const log = useLog(plugin);
  const [search, setSearch] = useState('');
  const [least, setLeast] = useState(0);
  const box = useRef<HTMLDivElement>(null);
  const atEnd = useRef(true);
  useLayoutEffect(() => void (atEnd.current && box.current?.scrollTo(0, box.current.scrollHeight)));
  const wanted = ({ level, source, message, meta }: PluginLogLine) =>
    levels.indexOf(level) >= least && `${source} ${message} ${JSON.stringify(meta) ?? ''}`.toLowerCase().includes(search.toLowerCase());
  return (
    <>
      <div className="row plugin-filter">
        <input type="search" className="grow" aria-label="Search the log" placeholder="Search the log" value={search} onChange={(event) => setSearch(event.target.value)} />
        <select aria-label="Level" value={least} onChange={(event) => setLeast(Number(event.target.value))}>
          {['All levels', 'Info and worse', 'Warnings and errors', 'Errors'].map((name, i) => <option key={name} value={i}>{name}</option>)}
        </select>
      </div>
      <div ref={box} className="plugin-log" role="log" tabIndex={0}
        onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => (atEnd.current = scrollHeight - scrollTop - clientHeight < 24)}>
        <Await of={log} what="the log">{(lines) => (lines.some(wanted)
          ? lines.filter(wanted).map((line) => <Line key={line.cursor} line={line} />)
          : <Note icon={ScrollText} title={lines.length > 0 ? 'No line matches' : 'Nothing is logged yet'} />
        )}</Await>
      </div>
    </>
  );
}
