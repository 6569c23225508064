// The smallest components, and what the others share.
import { Component, type ComponentProps, type ErrorInfo, type ReactNode } from 'react';
import { explain } from '../../../console/src/lib/errors.ts';

export type Status = 'ok' | 'warning' | 'error' | 'info' | 'pending';

export const StatusBadge = ({ label, status }: { label: string; status: Status }) => <span className="sdk-badge" data-status={status}>{label}</span>;

export const Spinner = ({ size = 'md', label = 'Loading' }: { size?: 'sm' | 'md' | 'lg'; label?: string }) =>
  <span className="sdk-spinner" data-size={size} role="status" aria-label={label} />;

export function KeyValueList({ pairs }: { pairs: { label: string; value: ReactNode }[] }) {
  return <dl className="sdk-pairs">{pairs.map(({ label, value }, i) => <div key={i}><dt>{label}</dt><dd>{value}</dd></div>)}</dl>;
}

interface BoundaryProps {
  children: ReactNode;
  fallback?: ReactNode;
  onError?: (error: Error, info: ErrorInfo) => void;
}

export class ErrorBoundary extends Component<BoundaryProps, { problem?: string }> {
  override state: { problem?: string } = {};

  static getDerivedStateFromError = (error: unknown) => ({ problem: explain(error) });

  override componentDidCatch(error: Error, info: ErrorInfo) {
    this.props.onError?.(error, info);
  }

  override render() {
    if (this.state.problem === undefined) return this.props.children;
    if (this.props.fallback !== undefined) return this.props.fallback;
    return <Problem message={this.state.problem} retry={() => this.setState({ problem: undefined })} />;
  }
}

export const Button = (props: ComponentProps<'button'>) => <button type="button" className="sdk-button" {...props} />;

export const Empty = ({ children }: { children: ReactNode }) => <div className="sdk-empty">{children}</div>;

export const Loading = () => <Empty><Spinner /></Empty>;

export function Problem({ message, retry }: { message: string; retry?: () => void }) {
  return <div className="sdk-notice" data-status="error" role="alert"><span>{message}</span>{retry && <Button onClick={() => retry()}>Try again</Button>}</div>;
}

/** Writes a time in the user's language. What is no time stays as it is. */
export function formatTime(time: Date | string | number, options: Intl.DateTimeFormatOptions = { dateStyle: 'medium', timeStyle: 'short' }): string {
  const date = new Date(time);
  return Number.isNaN(date.getTime()) ? String(time) : date.toLocaleString(undefined, options);
}

export const matches = (text: string, search: string): boolean => search.toLowerCase().split(/\s+/).every((word) => text.toLowerCase().includes(word));
