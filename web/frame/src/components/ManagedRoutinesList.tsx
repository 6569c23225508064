import { Play } from 'lucide-react';
import { useHostNavigation } from '../hooks.ts';
import { Button, Empty, formatTime, StatusBadge } from './basics.tsx';

interface Routine {
  key: string;
  title: string;
  status: string;
  routineId?: string | null;
  href?: string | null;
  projectId?: string | null;
  assigneeAgentId?: string | null;
  cronExpression?: string | null;
  lastRunAt?: Date | string | null;
  lastRunStatus?: string | null;
  managedByPluginDisplayName?: string | null;
  missingRefs?: { resourceKind: string; resourceKey: string }[];
  defaultDrift?: { changedFields: string[] } | null;
}

interface Props {
  routines: Routine[];
  agents?: { id: string; name: string }[];
  projects?: { id: string; name: string }[];
  pluginDisplayName?: string | null;
  emptyMessage?: string;
  runningRoutineKey?: string | null;
  statusMutationRoutineKey?: string | null;
  reconcilingRoutineKey?: string | null;
  resettingRoutineKey?: string | null;
  onRunNow?: (routine: Routine) => void;
  /** It is told whether the routine is enabled now, before the change. */
  onToggleEnabled?: (routine: Routine, enabled: boolean) => void;
  onReconcile?: (routine: Routine) => void;
  onReset?: (routine: Routine) => void;
}

export function ManagedRoutinesList(props: Props) {
  if (props.routines.length === 0) return <Empty>{props.emptyMessage ?? 'No routines'}</Empty>;
  return <div className="sdk-card sdk-list">{props.routines.map((routine) => <Row key={routine.key} {...props} routine={routine} />)}</div>;
}

function Row({ routine, onRunNow, onToggleEnabled, onReconcile, onReset, ...props }: Props & { routine: Routine }) {
  const { key, title, status, routineId, href, missingRefs, defaultDrift, lastRunAt, lastRunStatus } = routine;
  const { linkProps } = useHostNavigation();
  const enabled = status === 'active';
  const manager = routine.managedByPluginDisplayName ?? props.pluginDisplayName;
  const facts = [
    props.projects?.find(({ id }) => id === routine.projectId)?.name,
    props.agents?.find(({ id }) => id === routine.assigneeAgentId)?.name,
    lastRunAt ? `last run ${formatTime(lastRunAt)}${lastRunStatus ? `, ${lastRunStatus.replaceAll('_', ' ')}` : ''}` : 'never run',
    manager && `managed by ${manager}`,
  ];
  const warnings = [
    missingRefs?.length && `It lacks ${missingRefs.map((ref) => `the ${ref.resourceKind} ${ref.resourceKey}`).join(', ')}.`,
    defaultDrift?.changedFields.length && `It differs from its defaults in: ${defaultDrift.changedFields.join(', ')}.`,
  ].filter(Boolean);
  return (
    <div className="sdk-row sdk-routine" role="group" aria-label={title}>
      <div className="sdk-grow">
        <b>{href ? <a {...linkProps(href)}>{title}</a> : title}</b> <StatusBadge label={status.replaceAll('_', ' ')} status={enabled ? 'ok' : 'pending'} />
        <p><small>{routine.cronExpression && <><code>{routine.cronExpression}</code> · </>}{facts.filter(Boolean).join(' · ')}</small></p>
        {warnings.length > 0 && <p data-status="warning">{warnings.join(' ')}</p>}
      </div>
      <div className="sdk-actions">
        {onReconcile && <Button data-variant="quiet" disabled={props.reconcilingRoutineKey === key} onClick={() => onReconcile(routine)}>Reconcile</Button>}
        {onReset && <Button data-variant="quiet" disabled={props.resettingRoutineKey === key} onClick={() => onReset(routine)}>Reset</Button>}
        {onRunNow && <Button disabled={!routineId || props.runningRoutineKey === key} onClick={() => onRunNow(routine)}><Play />Run now</Button>}
        {onToggleEnabled && (
          <button type="button" className="sdk-switch" role="switch" aria-label="Enabled" aria-checked={enabled}
            disabled={!routineId || props.statusMutationRoutineKey === key} onClick={() => onToggleEnabled(routine, enabled)} />
        )}
      </div>
    </div>
  );
}
