import type { LucideIcon } from 'lucide-react';
import { useState, type ComponentProps } from 'react';
import { explain } from '../lib/errors.ts';
import { toast } from './toast.tsx';

interface Props extends Omit<ComponentProps<'button'>, 'onClick'> {
  kind?: 'primary' | 'danger' | 'quiet';
  icon?: LucideIcon;
  /** The button is disabled until a returned promise settles, and a failure becomes a toast. */
  onClick?: () => unknown;
}

export function Button({ kind, icon: Icon, onClick, disabled, className = '', children, ...rest }: Props) {
  const [busy, setBusy] = useState(false);
  function click() {
    const result = onClick?.();
    if (!(result instanceof Promise)) return;
    setBusy(true);
    result.catch((error) => toast(explain(error), 'bad')).finally(() => setBusy(false));
  }
  return (
    <button type="button" aria-label={children ? undefined : rest.title} {...rest}
      className={`button ${kind ?? ''} ${className}`} disabled={disabled || busy} onClick={click}>
      {Icon && <Icon />}
      {children}
    </button>
  );
}
