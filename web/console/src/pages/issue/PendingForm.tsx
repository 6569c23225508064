// A question or an approval, to be answered on the front page.
import type { Pending } from '@berth/sdk';
import { InCompany, useBoardCall } from '../../lib/board.tsx';
import { companies } from '../../lib/company.ts';
import { useStore } from '../../lib/store.ts';
import { Await } from '../../ui/Note.tsx';
import { Who, type Someone } from '../board/parts.tsx';
import { ApprovalBody } from './Decision.tsx';
import { InteractionBody } from './Interaction.tsx';

export function PendingForm({ of }: { of: Pending }) {
  const company = useStore(companies).data?.find(({ id }) => id === of.companyId);
  return company && <InCompany company={company}>{of.type === 'approval' ? <Approval of={of} /> : <Question of={of} />}</InCompany>;
}

function Question({ of }: { of: Pending }) {
  return (
    <Await of={useBoardCall('interaction.show', { id: of.id }, ['issue.interaction.'], of.issueId ?? undefined)} what="the question">
      {(one) => <><Facts of={of} agent={one.createdByAgentId} user={one.createdByUserId} /><InteractionBody asked={one} /></>}
    </Await>
  );
}

function Approval({ of }: { of: Pending }) {
  return (
    <Await of={useBoardCall('approval.show', { id: of.id }, [])} what="the approval">
      {(one) => <><Facts of={of} agent={one.requestedByAgentId} user={one.requestedByUserId} /><ApprovalBody approval={one} /></>}
    </Await>
  );
}

function Facts({ of, ...asker }: Someone & { of: Pending }) {
  return <div className="facts muted"><Who {...asker} />{of.issueId && <Title id={of.issueId} />}</div>;
}

const Title = ({ id }: { id: string }) => <span className="clip">{useBoardCall('issue.show', { id }, ['issue.updated'], id).data?.title}</span>;
