import { useState } from 'react';
import { explain } from '../../../console/src/lib/errors.ts';
import { usePluginAction } from '../hooks.ts';
import { Button, Problem, Spinner } from './basics.tsx';

interface Item {
  label: string;
  actionKey: string;
  params?: object;
  variant?: 'default' | 'primary' | 'destructive';
  confirm?: boolean;
  confirmMessage?: string;
}

interface Handlers {
  onSuccess?: (actionKey: string, result: unknown) => void;
  onError?: (actionKey: string, error: unknown) => void;
}

/** A failure is shown, unless onError takes it. */
export function ActionBar({ actions, ...handlers }: Handlers & { actions: Item[] }) {
  return <div className="sdk-actions">{actions.map((item, i) => <Action key={`${i} ${item.actionKey}`} {...item} {...handlers} />)}</div>;
}

function Action({ label, actionKey, params, variant, confirm, confirmMessage, onSuccess, onError }: Item & Handlers) {
  const perform = usePluginAction(actionKey);
  const [step, setStep] = useState<'asking' | 'busy'>();
  const [problem, setProblem] = useState('');
  function run() {
    setStep('busy');
    setProblem('');
    void perform(params)
      .then((result) => onSuccess?.(actionKey, result), (error: unknown) => (onError ? onError(actionKey, error) : setProblem(explain(error))))
      .finally(() => setStep(undefined));
  }
  return (
    <>
      <Button data-variant={variant} disabled={step !== undefined} onClick={confirm ? () => setStep('asking') : run}>
        {step === 'busy' && <Spinner size="sm" />}{label}
      </Button>
      {/* A frame may be too small for a dialog, so the question stands below the buttons. */}
      {step === 'asking' && (
        <div className="sdk-notice" data-status="warning" role="alertdialog" aria-label={label}>
          <span>{confirmMessage ?? `${label}?`}</span>
          <Button autoFocus onClick={() => setStep(undefined)}>Cancel</Button>
          <Button data-variant={variant === 'destructive' ? variant : 'primary'} onClick={run}>Confirm</Button>
        </div>
      )}
      {problem && <Problem message={problem} />}
    </>
  );
}
