// A button that the console draws for a plugin, and what it does.
import type { PluginLauncher } from '@berth/sdk';
import { useRef } from 'react';
import { berth } from '../lib/berth.ts';
import { Button } from '../ui/Button.tsx';
import { toast } from '../ui/toast.tsx';
import { openTab, resolveLink } from './links.tsx';
import { goToApp } from './location.ts';
import { environmentOf, overlay } from './Overlay.tsx';
import type { Placed } from './registry.ts';

async function launch(launcher: Placed<PluginLauncher>, anchor?: DOMRect) {
  const { plugin, company, item } = launcher;
  const { type, target, params } = item.action;
  if (type === 'performAction') {
    await berth.call('plugin.action', { plugin: plugin.id, company: company.id, key: target, params, renderEnvironment: environmentOf(item) });
    toast(`${plugin.displayName}: ${item.displayName} is done`);
  } else if (type === 'navigate' || type === 'deepLink') {
    // The address is the manifest's, so it carries nothing away and needs no question.
    const { href, outside } = resolveLink(launcher, /^([/#.?]|\w+:)/.test(target) ? target : `/${target}`);
    if (outside) openTab(href);
    else goToApp(href);
  } else {
    overlay.set({ launcher, anchor });
  }
}

export function Launcher({ of }: { of: Placed<PluginLauncher> }) {
  const button = useRef<HTMLButtonElement>(null);
  function click() {
    const done = launch(of, button.current?.getBoundingClientRect());
    // A button that is disabled for a promise could not take the focus back from its overlay.
    return of.item.action.type.startsWith('open') ? undefined : done;
  }
  return <Button ref={button} className="plugin-launcher" title={of.item.description} onClick={click}><span className="clip">{of.item.displayName}</span></Button>;
}
