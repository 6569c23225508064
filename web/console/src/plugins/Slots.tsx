// The places where plugins show. Any page may mount these.
import type { PluginSlot } from '@berth/sdk';
import type { Layout } from '../../../frame/src/protocol.ts';
import { Frame } from './Frame.tsx';
import { Launcher } from './Launcher.tsx';
import { useLaunchers, useSlots, type Placed, type Where } from './registry.ts';

/** Every other type of slot is a block. */
const layouts: Record<string, Layout> = { page: 'fill', routeSidebar: 'side', toolbarButton: 'inline', globalToolbarButton: 'inline' };

export function Slot({ of: { plugin, company, entity, item } }: { of: Placed<PluginSlot> }) {
  const slot = { ...item, pluginId: plugin.uuid, pluginKey: plugin.id, pluginDisplayName: plugin.displayName };
  return <Frame {...{ plugin, company, entity }} title={item.displayName} exportName={item.exportName} props={{ slot }} layout={layouts[item.type] ?? 'block'} />;
}

/** The slots of one type, and then the launchers of the zone with that name. */
export function PluginSlots({ type, ...where }: Where & { type: string }) {
  const slots = useSlots(type, where);
  return (
    <>
      {slots.map((one) => <Slot key={one.key} of={one} />)}
      <PluginLaunchers zone={type} {...where} />
    </>
  );
}

export function PluginLaunchers({ zone, ...where }: Where & { zone: string }) {
  return useLaunchers(zone, where).map((one) => <Launcher key={one.key} of={one} />);
}
