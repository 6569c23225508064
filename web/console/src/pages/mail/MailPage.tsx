// All mail: #/mail, #/mail/chain/CHAIN, #/mail/inbox and #/mail/inbox/MESSAGE.
import type { MailSettings } from '@berth/sdk';
import { Pause, Play, SquarePen } from 'lucide-react';
import { useState } from 'react';
import { berth } from '../../lib/berth.ts';
import { useCall } from '../../lib/query.ts';
import { go, href } from '../../lib/router.ts';
import { Badge } from '../../ui/Badge.tsx';
import { Button } from '../../ui/Button.tsx';
import { Page, Tabs } from '../../ui/Page.tsx';
import { ComposeDialog } from './Compose.tsx';
import { ChainList, InboxList } from './lists.tsx';
import { Panes } from './Panes.tsx';
import { useUnread } from './unread.ts';

function warning({ enabled, paused, nearlyFull }: MailSettings): string | undefined {
  if (!enabled) return 'Mail is turned off: sends are refused, and the rest is held.';
  if (paused) return 'All mail is paused: messages are stored, and held until you resume.';
  return nearlyFull ? 'Mail’s storage is nearly full. At the limit, sends are refused.' : undefined;
}

export function MailPage({ route: [view, open] }: { route: string[] }) {
  const settings = useCall('mail.settings', {}, ['mail.settings', 'mail.sent', 'mail.removed']).data;
  const unread = useUnread();
  const [composing, setComposing] = useState(false);
  const inbox = view === 'inbox';
  const notice = settings && warning(settings);
  const tabs = [
    { label: 'Conversations', href: href('mail'), current: !inbox },
    { label: <>Inbox {unread > 0 && <Badge tone="accent">{unread > 999 ? '999+' : unread}</Badge>}</>, href: href('mail', 'inbox'), current: inbox },
  ];
  const actions = (
    <>
      <Button icon={settings?.paused ? Play : Pause} disabled={!settings} onClick={() => berth.call('mail.configure', { paused: !settings?.paused })}>
        {settings?.paused ? 'Resume all' : 'Pause all'}
      </Button>
      <Button kind="primary" icon={SquarePen} onClick={() => setComposing(true)}>New message</Button>
    </>
  );
  return (
    <Page title="Mail" actions={actions} full>
      {notice && <p className="mail-banner" data-tone="attention"><span>{notice} <a className="link" href={href('settings')}>Settings</a></span></p>}
      <Panes top={<Tabs tabs={tabs} />} open={open} back={inbox ? href('mail', 'inbox') : href('mail')}>
        {inbox ? <InboxList open={open} link={(id) => href('mail', 'inbox', id)} /> : <ChainList open={open} link={(id) => href('mail', 'chain', id)} />}
      </Panes>
      {composing && <ComposeDialog onSent={(chain) => go('mail', 'chain', chain)} onClose={() => setComposing(false)} />}
    </Page>
  );
}
