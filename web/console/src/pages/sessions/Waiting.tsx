// Sessions that need the user: how each is shown, and their part in the list of needs.
import type { Question, Session } from '@berth/sdk';
import { ArrowRight } from 'lucide-react';
import { berth } from '../../lib/berth.ts';
import { useCan } from '../../lib/me.ts';
import { reportNeeds } from '../../lib/needs.ts';
import { go, href } from '../../lib/router.ts';
import { label, sessions } from '../../lib/sessions.ts';
import { Age } from '../../ui/Age.tsx';
import { Button } from '../../ui/Button.tsx';
import { SessionActions, StatusBadge } from './parts.tsx';
import { usePreview } from './previews.ts';
import { Facts, Name, searchable } from './Row.tsx';
import { standing } from './status.ts';

export function reportWaitingSessions(): void {
  sessions.subscribe(() => {
    const all = sessions.get().data;
    if (!all) return;
    reportNeeds('sessions', all.flatMap((session) => {
      const { group, reason, since } = standing(session);
      return group !== 'needs' ? [] : {
        key: `${session.id} ${session.status} ${since}`, title: label(session), reason, since, href: href('session', session.id),
        rank: session.status === 'running' ? 0 : 1, words: searchable(session), view: <Waiting session={session} />,
      };
    }));
  });
}

function Waiting({ session }: { session: Session }) {
  const { tone, reason, since } = standing(session);
  const [ref, preview] = usePreview(session);
  const { question } = session;
  const lost = session.status !== 'running';
  return (
    <li ref={ref} className="need card" data-tone={tone}>
      <div className="row">
        <Name session={session} />
        <StatusBadge session={session} />
        <span className="grow" />
        <span className="age muted">{!lost && 'waiting '}<Age since={since} /></span>
      </div>
      <Facts session={session} />
      <p className="reason prose">{question ? 'asks permission' : reason}</p>
      {question && <pre className="question prose" tabIndex={0}>{reason}</pre>}
      {!question && !lost && <pre className="preview">{preview.slice(-10).map((line, i) => <span key={i}>{line}</span>)}</pre>}
      <footer>
        {lost ? <SessionActions session={session} /> : (
          <>
            {question ? <Choices session={session} question={question} /> : (
              <Button icon={ArrowRight} onClick={() => go('session', session.id)}>Answer in its terminal</Button>
            )}
            <span className="tools"><SessionActions session={session} compact /></span>
          </>
        )}
      </footer>
    </li>
  );
}

/** An answer names its question, and a double click counts once, so neither can land on the question that comes next. */
export function Choices({ session, question }: { session: Session; question: Question }) {
  return useCan()('agent.answer') && question.choices.map(({ id, label, kind }) => (
    <Button key={id} kind={kind === 'allow_once' ? 'primary' : undefined} title={label}
      onClickCapture={(event) => event.detail > 1 && event.stopPropagation()}
      onClick={() => berth.call('agent.answer', { session: session.id, questionId: question.id, choice: id })}>
      <span className="clip">{label}</span>
    </Button>
  ));
}
