// The menus that the filters, a new issue and an issue's page share.
import type { ComponentProps } from 'react';
import { useBoard } from '../../lib/board.tsx';

interface Props extends Omit<ComponentProps<'select'>, 'onChange'> {
  /** What stands for no choice. Without it, one must be made. */
  none?: string;
  onChange?: (value: string) => void;
}

export function Menu({ of, none, onChange, ...rest }: Props & { of: { id: string; name: string }[] }) {
  const gone = typeof rest.value === 'string' && rest.value !== '' && !of.some(({ id }) => id === rest.value);
  return (
    <select {...rest} onChange={(event) => onChange?.(event.target.value)}>
      {none && <option value="">{none}</option>}
      {gone && <option value={rest.value}>(removed)</option>}
      {of.map(({ id, name }) => <option key={id} value={id}>{name}</option>)}
    </select>
  );
}

/** Its value is an agent's id or a person's. */
export function AssigneeMenu(props: Props) {
  const { agents, members } = useBoard();
  const people = members.filter((one) => one.principalId === props.value || (one.principalType === 'user' && one.status === 'active' && one.membershipRole !== 'viewer'));
  return <Menu of={[...agents, ...people.map(({ principalId: id, name }) => ({ id, name }))]} {...props} />;
}

/** Returns a function that makes an issue's field of AssigneeMenu's value. */
export function useAssignment(): (id: string) => { assigneeAgentId?: string; assigneeUserId?: string } {
  const { members } = useBoard();
  return (id) => (!id ? {} : members.some((one) => one.principalId === id) ? { assigneeUserId: id } : { assigneeAgentId: id });
}
