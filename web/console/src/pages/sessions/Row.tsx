// A session in the list.
import type { Session } from '@berth/sdk';
import { Bot, Box, GitBranch, SquareTerminal } from 'lucide-react';
import { memo } from 'react';
import { href } from '../../lib/router.ts';
import { label } from '../../lib/sessions.ts';
import { joinWords } from '../../lib/words.ts';
import { Age } from '../../ui/Age.tsx';
import { SessionActions } from './parts.tsx';
import { usePreview } from './previews.ts';
import { standing } from './status.ts';

export const Row = memo(function Row({ session }: { session: Session }) {
  const { group, word, tone, reason, since } = standing(session);
  const [ref, preview, title] = usePreview(session);
  return (
    <li ref={ref} className="session-row" data-tone={tone} data-group={group}>
      <span className="dot" role="img" aria-label={word} />
      <Name session={session} />
      <Facts session={session} />
      <span className="about">
        {title && <span className="title clip">{title}</span>}
        <span className="reason clip">{group === 'ended' ? [word, reason].filter(Boolean).join(': ') : reason}</span>
      </span>
      <span className="preview mono muted">{preview.slice(-2).map((line, i) => <span key={i} className="clip">{line}</span>)}</span>
      <span className="age muted"><Age since={since} /></span>
      <span className="tools"><SessionActions session={session} compact /></span>
    </li>
  );
});

/** The link that opens a session. It covers its whole row. */
export function Name({ session }: { session: Session }) {
  return <a className="name clip" data-item href={href('session', session.id)}>{label(session)}</a>;
}

export function Facts({ session }: { session: Session }) {
  const { agent, branch, sandbox } = session;
  return (
    <span className="facts muted">
      <span className={agent && 'whole'}>
        {agent ? <Bot aria-label="Agent" /> : <SquareTerminal aria-label="Command" />}
        <span className="clip">{agent ?? joinWords(session.command)}</span>
      </span>
      {branch && <span><GitBranch aria-label="Branch" /><span className="clip">{branch}</span></span>}
      {sandbox && <span className="whole"><Box aria-label="Sandbox" />{sandbox === session.name ? 'sandbox' : sandbox}</span>}
    </span>
  );
}

export const searchable = (session: Session): string => {
  const { word, reason } = standing(session);
  const { id, agent, branch, sandbox, cwd, command } = session;
  return [label(session), id.slice(0, 8), word, reason, agent, branch, sandbox, cwd, ...command].join(' ');
};
