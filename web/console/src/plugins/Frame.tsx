// One of a plugin's components, in a frame that has no origin and no network.
import { KernelSession } from '@berth/sdk';
import { useEffect, useRef, useState } from 'react';
import { greeting, limits } from '../../../frame/src/protocol.ts';
import { randomId } from '../../../sdk/src/session.ts';
import { useStore } from '../lib/store.ts';
import { theme } from '../shell/theme.ts';
import { appLocation } from './location.ts';
import { folderOf, serveFrame, viewOf, type Mount } from './serve.ts';
import './plugins.css';

/** No allow-same-origin: that is what keeps the frame from the console's cookie, storage and DOM. */
export const sandbox = 'allow-scripts allow-forms allow-modals';

const maxSize = 20_000;
const pixels = (size: number) => Math.min(Math.max(Number(size) || 0, 0), maxSize);

interface Props extends Mount {
  title: string;
  onSession?: (session: KernelSession) => void;
}

/** A frame is never handed from one package, company, entity or slot to another. */
export function Frame(props: Props) {
  return <OneFrame key={JSON.stringify([props.plugin.token, props.company.id, props.entity, props.props])} {...props} />;
}

function OneFrame(props: Props) {
  const { layout, title, plugin } = props;
  const element = useRef<HTMLIFrameElement>(null);
  const [nonce] = useState(randomId);
  const [session, setSession] = useState<KernelSession>();
  const [size, setSize] = useState({ width: 0, height: 0 });
  const [covers, setCovers] = useState(false);
  const latest = useRef(props);
  useEffect(() => void (latest.current = props));

  useEffect(() => {
    let open: KernelSession | undefined;
    const sizing: Partial<Mount> = {
      resize: ({ width, height }) => setSize({ width: pixels(width), height: pixels(height) }),
      cover: ({ on }) => setCovers(on === true),
    };
    // A frame that reloads itself greets again.
    function greet({ source, data }: MessageEvent) {
      const frame = element.current?.contentWindow;
      if (!frame || source !== frame || data !== greeting) return;
      const { port1, port2 } = new MessageChannel();
      open?.dispose();
      open = new KernelSession(port1, { role: 'host', expectNonce: nonce, handshakeTimeoutMs: 60_000 }, { calls: limits.calls, message: limits.message });
      serveFrame(open, () => ({ ...latest.current, ...sizing }));
      setSession(open);
      latest.current.onSession?.(open);
      frame.postMessage(greeting, '*', [port2]); // an opaque origin has no name
    }
    addEventListener('message', greet);
    return () => {
      removeEventListener('message', greet);
      open?.dispose();
    };
  }, [nonce]);

  useStore(theme);
  useStore(appLocation);
  const view = JSON.stringify(viewOf(props));
  useEffect(() => session?.emitEvent('view', JSON.parse(view)), [session, view]);

  const granted = useRef(plugin.granted);
  useEffect(() => {
    for (const name of granted.current) if (!plugin.granted.includes(name)) session?.notifyCapabilityRevoked(name, 1);
    granted.current = plugin.granted;
  }, [session, plugin.granted]);

  const style = layout === 'inline' ? size : layout === 'block' ? { height: size.height } : undefined;
  return (
    <iframe ref={element} className="plugin-frame" data-layout={layout} data-covers={covers || undefined} style={style}
      title={title} name={nonce} sandbox={sandbox} allow="clipboard-write *" src={folderOf(props)} />
  );
}
