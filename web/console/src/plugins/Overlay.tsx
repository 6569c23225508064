// The modal, drawer or popover that a launcher opens.
import { KernelError, type KernelSession, type PluginLauncher } from '@berth/sdk';
import { X } from 'lucide-react';
import { useCallback, useEffect, useRef, useState, type CSSProperties } from 'react';
import { limits, type BoundsRequest, type CloseReason, type RenderEnvironment } from '../../../frame/src/protocol.ts';
import { Store, useStore } from '../lib/store.ts';
import { Button } from '../ui/Button.tsx';
import { Frame, sandbox } from './Frame.tsx';
import { useLaunchers, type Placed } from './registry.ts';
import { folderOf } from './serve.ts';

interface Opened {
  launcher: Placed<PluginLauncher>;
  /** Where its button is. */
  anchor?: DOMRect;
}

export const overlay = new Store<Opened | undefined>(undefined);

export const environmentOf = ({ id, render }: PluginLauncher): RenderEnvironment =>
  ({ environment: render?.environment ?? null, launcherId: id, bounds: render?.bounds ?? null });

const widths = new Map([['inline', 360], ['compact', 448], ['default', 640], ['wide', 1024], ['full', Infinity]]);

/** A plugin's sizes hold within the window, and leave room for the button that closes. */
function sizeOf(request: BoundsRequest): CSSProperties {
  const fit = (wanted: number | undefined, least: number | undefined, most: number | undefined, floor: number) =>
    wanted === undefined ? undefined : Math.min(Math.max(Math.min(wanted, most ?? Infinity), least ?? 0, floor), 10_000);
  const { bounds, width, height, minWidth, maxWidth, minHeight, maxHeight } = request;
  const within = (size?: number) => (size === undefined ? undefined : `min(${Math.max(size, 120)}px, var(--room))`);
  return {
    width: fit(width ?? widths.get(bounds), minWidth, maxWidth, 200),
    height: fit(height ?? (bounds === 'full' ? Infinity : undefined), minHeight, maxHeight, 120),
    minHeight: within(minHeight),
    maxHeight: within(maxHeight),
  };
}

function checked({ bounds, width, height, minWidth, maxWidth, minHeight, maxHeight }: BoundsRequest): BoundsRequest {
  if (!widths.has(bounds)) throw new KernelError('invalid_argument', `bounds must be one of ${[...widths.keys()].join(', ')}`);
  const sizes = { width, height, minWidth, maxWidth, minHeight, maxHeight };
  for (const [name, size] of Object.entries(sizes)) {
    if (size !== undefined && !(typeof size === 'number' && size >= 0)) throw new KernelError('invalid_argument', `${name} must be a number of pixels`);
  }
  return { bounds, ...sizes };
}

/** The shell mounts this once. */
export function PluginOverlay() {
  const opened = useStore(overlay);
  const { item, company, entity, key } = opened?.launcher ?? {};
  // The overlay goes with its launcher's capability, and follows its plugin's other grants.
  const launcher = useLaunchers(item?.placementZone ?? '', { companyId: company?.id, ...entity }).find((one) => one.key === key);
  useEffect(() => void (opened && !launcher && overlay.set(undefined)), [opened, launcher]);
  return opened && launcher && <Overlay key={key} launcher={launcher} anchor={opened.anchor} />;
}

function Overlay({ launcher, anchor }: Opened) {
  const { plugin, company, entity, item } = launcher;
  const dialog = useRef<HTMLDialogElement>(null);
  const session = useRef<KernelSession>(undefined);
  const closing = useRef(false);
  const [request, setRequest] = useState<BoundsRequest>({ bounds: item.render?.bounds ?? (item.action.type === 'openPopover' ? 'inline' : 'default') });

  const close = useCallback(async (reason: CloseReason) => {
    if (closing.current) return;
    closing.current = true;
    const opened = overlay.get();
    // A plugin can delay the closing, and cannot prevent it.
    const round = (method: string) => session.current?.call(method, { reason }, { signal: AbortSignal.timeout(limits.closeMs) }).catch(console.warn);
    await round('beforeClose');
    dialog.current?.close();
    await round('close');
    if (overlay.get() === opened) overlay.set(undefined);
    else if (dialog.current) { // it was launched again meanwhile
      closing.current = false;
      dialog.current.showModal();
    }
  }, []);

  useEffect(() => {
    dialog.current?.showModal();
    const leave = () => void close('hostNavigation');
    addEventListener('hashchange', leave);
    return () => removeEventListener('hashchange', leave);
  }, [close]);

  const style = sizeOf(request);
  if (item.action.type === 'openPopover' && anchor) {
    const below = anchor.bottom < innerHeight / 2;
    Object.assign(style, {
      'left': Math.max(12, Math.min(anchor.left, innerWidth - Number(style.width) - 12)),
      [below ? 'top' : 'bottom']: (below ? anchor.bottom : innerHeight - anchor.top) + 6,
      '--room': `${(below ? innerHeight - anchor.bottom : anchor.top) - 18}px`,
    });
  }
  const file = item.render?.environment === 'iframe';
  return (
    <dialog ref={dialog} className="plugin-overlay" data-kind={item.action.type} aria-label={item.displayName} style={style}
      onCancel={(event) => { event.preventDefault(); void close('escapeKey'); }} onClose={() => dialog.current?.open || void close('escapeKey')}
      onMouseDown={(event) => event.target === dialog.current && void close('backdrop')}>
      <header className="row">
        <h2 className="clip">{item.displayName}</h2>
        <span className="muted clip grow">{plugin.displayName}</span>
        <Button kind="quiet" icon={X} title="Close" onClick={() => void close('programmatic')} />
      </header>
      {file ? <iframe className="plugin-frame plugin-file" title={item.displayName} sandbox={sandbox} src={folderOf(launcher) + item.action.target.replace(/^\/+/, '')} /> : (
        <Frame {...{ plugin, company, entity }} title={item.displayName} exportName={item.exportName ?? item.action.target} layout="block"
          props={{ launcher: item }} renderEnvironment={{ ...environmentOf(item), bounds: request.bounds }}
          onSession={(open) => (session.current = open)} bounds={(next) => setRequest(checked(next))}
          dismiss={({ reason }) => void close(reason === 'escapeKey' ? reason : 'programmatic')} />
      )}
    </dialog>
  );
}
