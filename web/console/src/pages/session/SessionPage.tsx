// One session: what it is, what it waits for, and a tab for each way to look at it.
import type { MethodName, Session } from '@berth/sdk';
import { Box, Folder, GitBranch, SearchX, SquareChevronRight } from 'lucide-react';
import type { ComponentType } from 'react';
import { useCan } from '../../lib/me.ts';
import { href } from '../../lib/router.ts';
import { label, useSessions } from '../../lib/sessions.ts';
import { joinWords } from '../../lib/words.ts';
import { Terminal } from '../../terminal/Terminal.tsx';
import { Age } from '../../ui/Age.tsx';
import { Await, Note } from '../../ui/Note.tsx';
import { Page, Tabs } from '../../ui/Page.tsx';
import { SessionMail } from '../mail/SessionMail.tsx';
import { SessionActions, StatusBadge } from '../sessions/parts.tsx';
import { standing } from '../sessions/status.ts';
import { Changes } from './Changes.tsx';
import { Events } from './Events.tsx';
import { Processes } from './Processes.tsx';
import { Reason } from './Reason.tsx';
import './session.css';

interface Tab {
  name: string;
  title: string;
  View: ComponentType<{ session: Session }>;
  /** It fills the page, and does its own scrolling. */
  full?: boolean;
  needs?: MethodName;
}

const terminal: Tab = { name: 'terminal', title: 'Terminal', View: Terminal, full: true };
const allTabs: Tab[] = [
  terminal,
  { name: 'diff', title: 'Diff', View: Changes },
  { name: 'mail', title: 'Mail', View: SessionMail, full: true, needs: 'mail.list' },
  { name: 'processes', title: 'Processes', View: Processes },
  { name: 'events', title: 'Events', View: Events },
];

export function SessionPage({ route: [wanted, tabName] }: { route: string[] }) {
  const can = useCan();
  const tabs = allTabs.filter(({ needs }) => !needs || can(needs));
  return (
    <Await of={useSessions()} what="the session">
      {(all) => {
        const session = all.find((one) => one.id === wanted) ?? all.findLast((one) => label(one) === wanted);
        if (session) return <Found key={session.id} session={session} tabs={tabs} tab={tabs.find((one) => one.name === tabName) ?? terminal} />;
        return (
          <div className="session-missing">
            <Note icon={SearchX} title="There is no such session">
              <p>It may have been removed.</p>
              <a className="link" href={href()}>Go to the sessions</a>
            </Note>
          </div>
        );
      }}
    </Await>
  );
}

function Found({ session, tabs, tab }: { session: Session; tabs: Tab[]; tab: Tab }) {
  const can = useCan();
  const command = joinWords(session.command);
  const beside = <><StatusBadge session={session} /><span className="muted"><Age since={standing(session).since} /></span></>;
  return (
    <Page full title={label(session)} beside={beside} actions={<SessionActions session={session} />}>
      <div className="session-bar">
        <Tabs tabs={tabs.filter((one) => !session.node || one.name !== 'mail').map((one) => ({ label: one.title, href: href('session', session.id, one.name), current: one === tab }))} />
        <div className="session-facts muted">
          <span className="row wide-only" title={command}><SquareChevronRight /><code className="clip">{command}</code></span>
          {session.branch
            ? <span className="row" title={session.worktree}><GitBranch /><span className="clip">{session.branch}</span></span>
            : <span className="row" title={session.cwd}><Folder /><span className="clip">{session.cwd}</span></span>}
          {session.sandboxId && can('sandbox.show') && (
            <a className="row link" href={href('sandboxes', session.sandboxId)} title="Its sandbox">
              <Box /><span className="clip">{session.sandbox || 'sandbox'}</span>
            </a>
          )}
        </div>
      </div>
      <Reason session={session} />
      {tab.full ? <tab.View session={session} /> : <div className="session-tab"><tab.View session={session} /></div>}
    </Page>
  );
}
