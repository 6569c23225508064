// Where a plugin's links lead. Inside the console they stay in its company.
import { KernelError } from '@berth/sdk';
import { appRoute, withPrefix, type Destination } from '../../../frame/src/protocol.ts';
import { closeModal, modal } from '../lib/modal.ts';
import { Dialog } from '../ui/Dialog.tsx';
import { appLocation, goToApp } from './location.ts';
import type { Owner } from './registry.ts';

/** Returns the console's href for a path, or else the URL of another site. */
export function resolveLink({ company }: Owner, to: string): { href: string; outside: boolean } {
  const here = appLocation.get() ?? { pathname: '/', search: '' };
  const base = location.origin + here.pathname + here.search;
  const path = to.startsWith(`/${appRoute}/`) ? to.slice(appRoute.length + 1) : to;
  const url = URL.canParse(path, base) ? new URL(path, base) : undefined;
  if (!url || !['http:', 'https:', 'mailto:'].includes(url.protocol)) {
    throw new KernelError('invalid_argument', 'a link must be a path, or an http, https or mailto URL');
  }
  if (url.origin !== location.origin) return { href: url.href, outside: true };
  return { href: appRoute + withPrefix(url.pathname.replace(/^\/+/, '/'), company.issuePrefix) + url.search + url.hash, outside: false };
}

export const openTab = (href: string): void => void open(href, '_blank', 'noopener,noreferrer');

/** Follows a link that a frame made. An address can carry data away, so the user sees it before it is opened. */
export function followLink(owner: Owner, destination: Destination): void {
  const { href, outside } = resolveLink(owner, destination.to);
  if (!outside) return destination.newTab ? openTab(href) : goToApp(href, destination);
  if (modal.get()) return; // nothing may change under the user's click
  modal.set(
    <Dialog title={`${owner.plugin.displayName} links to another site`} action="Open" onSubmit={() => openTab(href)} onClose={closeModal}>
      <p className="mono prose">{href}</p>
    </Dialog>,
  );
}
