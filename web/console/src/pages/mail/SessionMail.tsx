// One session's conversations: #/session/ID/mail and #/session/ID/mail/CHAIN.
import type { Session } from '@berth/sdk';
import { SquarePen } from 'lucide-react';
import { useState } from 'react';
import { go, href, useRoute } from '../../lib/router.ts';
import { Button } from '../../ui/Button.tsx';
import { ComposeDialog, fresh } from './Compose.tsx';
import { editDraft, useDraft } from './drafts.ts';
import { ChainList } from './lists.tsx';
import { Panes } from './Panes.tsx';

export function SessionMail({ session }: { session: Session }) {
  const here = ['session', session.id, 'mail'];
  const open = useRoute()[here.length];
  const { targets } = useDraft(fresh);
  const [composing, setComposing] = useState(false);
  function compose() {
    if (!targets.includes(session.id)) editDraft(fresh, { targets: [session.id] });
    setComposing(true);
  }
  const top = <header className="row"><h2 className="grow">Conversations</h2><Button icon={SquarePen} onClick={compose}>New message</Button></header>;
  return (
    <>
      <Panes top={top} open={open} back={href(...here)}>
        <ChainList session={session.id} open={open} link={(id) => href(...here, id)} />
      </Panes>
      {composing && <ComposeDialog onSent={(chain) => go(...here, chain)} onClose={() => setComposing(false)} />}
    </>
  );
}
