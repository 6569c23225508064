// The frame of all that a person is asked to decide, and approvals, which need no more.
import type { Approval } from '@berth/sdk';
import { useState, type FormEvent, type ReactNode } from 'react';
import { useBoard } from '../../lib/board.tsx';
import { explain } from '../../lib/errors.ts';
import { Button } from '../../ui/Button.tsx';
import { textOf } from '../../ui/Dialog.tsx';
import { Markdown } from '../../ui/Markdown.tsx';
import { toast } from '../../ui/toast.tsx';
import './issue.css';

interface Props {
  accept: string;
  reject: string;
  /** The label of a field for the reason. Without it there is none. */
  reason?: string;
  allowed: boolean;
  send: (accepted: boolean, reason: string, form: FormData) => Promise<{ applied: boolean }>;
  children: ReactNode;
}

export function Decision({ accept, reject, reason, allowed, send, children }: Props) {
  const [busy, setBusy] = useState(false);
  const [problem, setProblem] = useState('');
  function submit(event: FormEvent<HTMLFormElement>) {
    event.preventDefault();
    const form = new FormData(event.currentTarget, (event.nativeEvent as SubmitEvent).submitter);
    setBusy(true);
    setProblem('');
    send(!form.has('reject'), textOf(form, 'reason'), form)
      .then(({ applied }) => applied || toast('That was settled already, so your answer changed nothing.', 'attention'), (error) => setProblem(explain(error)))
      .finally(() => setBusy(false));
  }
  return (
    <form className="decision" onSubmit={submit}>
      <fieldset className="stack" disabled={!allowed || busy}>
        {children}
        {problem && <p className="problem" role="alert">{problem}</p>}
        <div className="row">
          {/* Enter in it must not accept what the reason was meant to reject. */}
          {reason && <textarea className="grow" name="reason" rows={1} aria-label={reason} placeholder={reason} />}
          <Button type="submit" kind="primary"><span className="clip">{accept}</span></Button>
          <Button type="submit" name="reject"><span className="clip">{reject}</span></Button>
        </div>
      </fieldset>
    </form>
  );
}

/** All that the requester has put in it is shown, since all of that is approved. */
export function ApprovalBody({ approval }: { approval: Approval }) {
  const { call, can } = useBoard();
  const { title, summary, ...rest } = approval.payload;
  const body = (
    <>
      <b className="prose">{String(title)}</b>
      {typeof summary === 'string' && <Markdown text={summary} />}
      {Object.keys(rest).length > 0 && <pre className="prose">{JSON.stringify(rest, null, 2)}</pre>}
    </>
  );
  if (approval.status !== 'pending') return <>{body}{approval.decisionNote && <p className="answer prose">{approval.decisionNote}</p>}</>;
  return (
    <Decision accept="Approve" reject="Reject" reason="A note" allowed={can('approval.decide')}
      send={(accepted, decisionNote) => call('approval.decide', { id: approval.id, action: accepted ? 'approve' : 'reject', decisionNote })}>
      {body}
    </Decision>
  );
}
