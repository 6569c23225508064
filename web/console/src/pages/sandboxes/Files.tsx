// A sandbox's files, as its own programs see them. Names and content are the sandbox's, and only ever text.
import type { FileInfo, Sandbox } from '@berth/sdk';
import { Box, Download, File, FileQuestion, Folder, Link, RefreshCw, type LucideIcon } from 'lucide-react';
import { Fragment, useState } from 'react';
import { berth } from '../../lib/berth.ts';
import { collect, formatBytes, save } from '../../lib/bytes.ts';
import { usePaged } from '../../lib/paged.ts';
import { useLoad } from '../../lib/query.ts';
import { href } from '../../lib/router.ts';
import { Age } from '../../ui/Age.tsx';
import { Button } from '../../ui/Button.tsx';
import { Await, Note } from '../../ui/Note.tsx';
import { visible } from '../../ui/Patch.tsx';

const maxShown = 256 << 10;
const maxDownload = 256 << 20; // it passes through the page's memory

interface Target {
  sandbox: string;
  path: string;
}

const link = (sandbox: string, path: string) => href('sandboxes', sandbox, 'files', path);

/** Reading starts a stopped sandbox. A page that has been offline may not know yet that it was stopped. */
async function whileRunning(target: Target, signal?: AbortSignal): Promise<Target> {
  const { status } = await berth.call('sandbox.show', { sandbox: target.sandbox }, { signal });
  if (status !== 'running') throw new Error('The sandbox has stopped.');
  return target;
}

export function Files({ sandbox, path }: { sandbox: Sandbox; path: string }) {
  const [round, setRound] = useState(0);
  if (sandbox.status !== 'running') {
    return (
      <Note icon={Box} title="The sandbox is stopped">
        <p>Its files can be read only while it runs. Starting it opens its forwarded ports again, but restarts none of its sessions.</p>
        <Button kind="primary" onClick={() => berth.call('sandbox.stat', { sandbox: sandbox.id, path: '/' })}>Start it and browse</Button>
      </Note>
    );
  }
  const names = path.split('/').filter(Boolean);
  return (
    <>
      <div className="row">
        <nav className="grow mono sandbox-path" aria-label="Path">
          <a className="link" href={link(sandbox.id, '/')}>{sandbox.name}:</a>
          {names.map((name, i) => (
            <Fragment key={i}> / <a className="link" href={link(sandbox.id, `/${names.slice(0, i + 1).join('/')}`)}>{visible(name)}</a></Fragment>
          ))}
        </nav>
        <Button kind="quiet" icon={RefreshCw} title="Refresh" onClick={() => setRound(round + 1)} />
      </div>
      <Entry key={`${round} ${path}`} target={{ sandbox: sandbox.id, path: `/${names.join('/')}` }} />
    </>
  );
}

function Entry({ target }: { target: Target }) {
  const stat = useLoad(['stat', target], async (signal) => {
    const own = await berth.call('sandbox.stat', { ...await whileRunning(target, signal), noFollow: true }, { signal });
    return { link: own.link, info: own.link ? await berth.call('sandbox.stat', target, { signal }).catch(() => undefined) : own };
  });
  return (
    <Await of={stat} what="this path">{({ link, info }) => (
      <>
        {link && <p className="muted prose">A link to <code>{visible(link)}</code>{info ? '' : ', which the sandbox cannot reach'}.</p>}
        {info?.type === 'folder' && <Listing target={target} />}
        {info?.type === 'file' && <Content target={target} />}
        {info?.type === 'other' && <Note icon={FileQuestion} title="A FIFO, socket or device"><p>It has no content to show.</p></Note>}
      </>
    )}</Await>
  );
}

const icons: Record<string, LucideIcon | undefined> = { folder: Folder, file: File, link: Link };

function Listing({ target }: { target: Target }) {
  const pages = usePaged(['folder', target], async (after, signal) => {
    const { entries, next } = await berth.call('sandbox.listFiles', { ...await whileRunning(target, signal), after }, { signal });
    return { entries: entries.sort((a, b) => Number(b.type === 'folder') - Number(a.type === 'folder')), nextCursor: next };
  });
  function row(entry: FileInfo, i: number) {
    const Icon = icons[entry.type] ?? FileQuestion;
    return (
      <a key={i} className="row" data-item href={link(target.sandbox, `${target.path.replace(/\/$/, '')}/${entry.name}`)}>
        <Icon aria-label={entry.type} />
        <span className="grow clip">{visible(entry.name)}{entry.link && <span className="muted"> → {visible(entry.link)}</span>}</span>
        <span className="muted">{entry.type === 'file' && formatBytes(entry.size)}</span>
        <span className="muted sandbox-age"><Age since={entry.modTime} /></span>
      </a>
    );
  }
  return (
    <Await of={pages} what="the folder">{(loaded) => (
      <>
        <div className="card sandbox-rows sandbox-files">
          {loaded.flatMap((page) => page.entries).map(row)}
          {loaded[0]?.entries.length === 0 && <p className="muted">This folder is empty.</p>}
        </div>
        {pages.more && <Button onClick={pages.more}>Show more</Button>}
      </>
    )}</Await>
  );
}

async function read(target: Target, limit: number, signal?: AbortSignal) {
  const params = { ...await whileRunning(target, signal), length: limit + 1 };
  const { result, chunks } = await berth.read('sandbox.readFile', params, { signal });
  return { info: result.info, ...await collect(chunks, limit) };
}

/** The text that some bytes are, if they are text. A cut may fall within a character. */
function asText(bytes: ArrayBuffer, cut: boolean): string | undefined {
  try {
    const text = new TextDecoder('utf-8', { fatal: true }).decode(bytes, { stream: cut });
    return text.includes('\0') ? undefined : text;
  } catch {
    return undefined;
  }
}

async function download(target: Target, { name, size }: FileInfo) {
  const file = size > maxDownload ? undefined : await read(target, maxDownload);
  if (!file || file.cut) throw new Error(`The console downloads up to ${formatBytes(maxDownload)}. Copy this file with berth sandbox cp.`);
  save(file.blob, name);
}

function Content({ target }: { target: Target }) {
  const file = useLoad(['file', target], async (signal) => {
    const { info, blob, cut } = await read(target, maxShown, signal);
    return { info, cut, text: asText(await blob.arrayBuffer(), cut)?.split(/\r?\n/).map(visible).join('\n') };
  });
  return (
    <Await of={file} what="the file">{({ info, cut, text }) => (
      <div className="card sandbox-rows">
        <div className="row">
          <span className="grow muted">
            {formatBytes(info.size)} · mode {info.mode.toString(8)}{cut && text && ` · only the first ${formatBytes(maxShown)} are shown`}
          </span>
          <Button icon={Download} onClick={() => download(target, info)}>Download</Button>
        </div>
        {text ? <pre tabIndex={0}>{text}</pre> : <p className="muted">{text === '' ? 'This file is empty.' : 'This file is binary, or not UTF-8.'}</p>}
      </div>
    )}</Await>
  );
}
