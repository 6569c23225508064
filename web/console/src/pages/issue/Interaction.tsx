// What is asked of a person: for each kind its fields, what they send, and how its answer reads.
import type { Interaction, InteractionOption, RespondParams } from '@berth/sdk';
import type { ComponentProps, ReactNode } from 'react';
import { useBoard } from '../../lib/board.tsx';
import { href } from '../../lib/router.ts';
import { textOf } from '../../ui/Dialog.tsx';
import { Markdown } from '../../ui/Markdown.tsx';
import { Labels, Who } from '../board/parts.tsx';
import { Decision } from './Decision.tsx';

interface Kind {
  accept: string;
  fields?: (asked: Interaction) => ReactNode;
  read?: (form: FormData, asked: Interaction) => Partial<RespondParams>;
  answer?: (asked: Interaction) => ReactNode;
}

const chosen = (form: FormData, name: string) => form.getAll(name) as string[];
const labelsOf = (options: InteractionOption[] = [], ids: string[] = []) => options.filter(({ id }) => ids.includes(id)).map(({ label }) => label);
const Answer = ({ children }: { children: ReactNode }) => <p className="answer prose">{children}</p>;

function About({ option: { label, description, previewMarkdown, href } }: { option: InteractionOption }) {
  return (
    <div className="grow">
      <span className="prose">{label}</span>
      {description && <p className="muted prose">{description}</p>}
      {previewMarkdown && <Markdown text={previewMarkdown} />}
      {href && <Markdown text={href} />}
    </div>
  );
}

function Option({ option, children, ...input }: ComponentProps<'input'> & { option: InteractionOption }) {
  return <label className="option"><input type="checkbox" value={option.id} {...input} /><About option={option} />{children}</label>;
}

const kinds: Record<string, Kind> = {
  request_confirmation: { accept: 'Accept' },

  ask_user_questions: {
    accept: 'Answer',
    fields: ({ payload }) => payload.questions?.map(({ id, prompt, helpText, selectionMode, options, allowOther }, i) => (
      <div key={id} className="options" role="group" aria-label={prompt}>
        <Markdown text={prompt} />
        {helpText && <p className="muted prose">{helpText}</p>}
        {options.map((option) => !option.freeText && <Option key={option.id} option={option} name={`choice${i}`} type={selectionMode === 'multi' ? 'checkbox' : 'radio'} />)}
        {(allowOther !== false || options.some((option) => option.freeText)) && (
          <textarea name={`text${i}`} rows={1} aria-label="Your answer" placeholder={options.some((option) => !option.freeText) ? 'Or in your own words' : 'Your answer'} />
        )}
      </div>
    )),
    read: (form, { payload: { questions = [] } }) => ({
      answers: questions.map(({ id }, i) => ({ questionId: id, optionIds: chosen(form, `choice${i}`), otherText: textOf(form, `text${i}`) }))
        .filter(({ optionIds, otherText }) => optionIds.length > 0 || otherText),
    }),
    answer: ({ payload, result }) => payload.questions?.map(({ id, prompt, options }) => {
      const answer = result?.answers?.find(({ questionId }) => questionId === id);
      const words = [...labelsOf(options.filter((option) => !option.freeText), answer?.optionIds), answer?.otherText].filter(Boolean);
      return <div key={id} className="options"><Markdown text={prompt} />{words.length > 0 && <Answer>{words.join('\n')}</Answer>}</div>;
    }),
  },

  request_checkbox_confirmation: {
    accept: 'Confirm',
    fields: ({ payload: { options, defaultSelectedOptionIds: ids } }) => (
      <div className="options">{options?.map((option) => <Option key={option.id} option={option} name="choice" defaultChecked={ids?.includes(option.id)} />)}</div>
    ),
    read: (form) => ({ selectedOptionIds: chosen(form, 'choice') }),
    answer: ({ payload, result, status }) => status === 'accepted' && <Answer>{labelsOf(payload.options, result?.selectedOptionIds).join('\n') || 'None of them'}</Answer>,
  },

  request_item_verdicts: {
    accept: 'Send verdicts',
    fields: ({ payload: { items, verdicts = ['approve', 'reject'] }, result }) => items?.map((item, i) => {
      const given = result?.items?.find(({ id }) => id === item.id);
      return (
        <div key={item.id} className="option verdict" role="group" aria-label={item.label}>
          <About option={item} />
          {given ? <span className="muted">{given.verdict}</span> : (
            <>
              <span className="row">
                {verdicts.map((verdict) => <label key={verdict} className="row"><input type="radio" name={`verdict${i}`} value={verdict} />{verdict}</label>)}
              </span>
              <textarea name={`reason${i}`} rows={1} aria-label="Why" placeholder="Why" />
            </>
          )}
        </div>
      );
    }),
    read(form, { payload: { items = [] } }) {
      const verdicts = items.map(({ id }, i) => ({ id, verdict: textOf(form, `verdict${i}`), reason: textOf(form, `reason${i}`) })).filter(({ verdict }) => verdict);
      if (verdicts.length === 0) throw new Error('Give a verdict on at least one item.'); // to send none would approve them all
      return { verdicts };
    },
    answer: ({ payload, result }) => result?.items?.map(({ id, verdict, reason }) => (
      <Answer key={id}>{labelsOf(payload.items, [id])}: {verdict}{reason && ` (${reason})`}</Answer>
    )),
  },

  suggest_tasks: {
    accept: 'Add the issues',
    fields: ({ payload }) => (
      <div className="options">
        {payload.tasks?.map(({ clientKey: id, title: label, description, assigneeAgentId: agent, assigneeUserId: user, labels = [] }) => (
          <Option key={id} option={{ id, label, description }} name="choice" defaultChecked><Labels ids={labels} />{(agent ?? user) && <Who {...{ agent, user }} />}</Option>
        ))}
      </div>
    ),
    read: (form) => ({ selectedClientKeys: chosen(form, 'choice') }),
    answer: ({ payload, result }) => payload.tasks?.map(({ clientKey, title }) => {
      const made = result?.createdTasks?.find((one) => one.clientKey === clientKey)?.identifier;
      return made ? <Answer key={clientKey}><a className="link" href={href('issues', made)}>{made}</a> {title}</Answer> : <del key={clientKey} className="muted prose">{title}</del>;
    }),
  },
};

export function InteractionBody({ asked }: { asked: Interaction }) {
  const { call, can } = useBoard();
  const { id, payload, result, title, summary } = asked;
  const { target, prompt = '', detailsMarkdown } = payload;
  const kind = kinds[asked.kind];
  const [start = ''] = (payload.questions?.[0]?.prompt ?? prompt).split('\n');
  const question = (
    <>
      {title && title.slice(0, 40) !== start.slice(0, 40) && <b className="prose">{title}</b>}
      {[summary, prompt, detailsMarkdown, target?.href].map((text, i) => text && <Markdown key={i} text={text} />)}
      {target?.type === 'issue_document' && (
        <a className="link" href={href('issues', target.issueId ?? asked.issueId, 'documents', target.key)}>Read {target.label ?? target.key}</a>
      )}
    </>
  );
  if (asked.status !== 'pending') {
    const reason = result?.reason ?? result?.rejectionReason ?? result?.cancellationReason;
    return <>{question}{kind?.answer?.(asked)}{reason && <Answer>{reason}</Answer>}</>;
  }
  const explains = payload.rejectRequiresReason || (asked.kind !== 'ask_user_questions' && payload.allowDeclineReason !== false);
  return (
    <Decision accept={payload.submitLabel ?? payload.acceptLabel ?? kind?.accept ?? 'Accept'} reject={payload.rejectLabel ?? 'Decline'}
      reason={explains ? payload.rejectReasonLabel ?? 'If not, why' : undefined} allowed={can('interaction.respond')}
      send={async (accepted, reason, form) => call('interaction.respond', accepted ? { id, action: 'accept', ...kind?.read?.(form, asked) } : { id, action: 'reject', reason })}>
      {question}
      {kind?.fields?.(asked)}
    </Decision>
  );
}
