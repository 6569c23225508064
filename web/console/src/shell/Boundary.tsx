import { CircleAlert } from 'lucide-react';
import { Component, type ReactNode } from 'react';
import { explain } from '../lib/errors.ts';
import { Button } from '../ui/Button.tsx';
import { Note } from '../ui/Note.tsx';

interface Props {
  /** Going to another route gives the page a new try. */
  route: string[];
  children: ReactNode;
}

/** Keeps a page that fails from taking the rest of the console with it. */
export class Boundary extends Component<Props, { problem?: string }> {
  override state: { problem?: string } = {};

  static getDerivedStateFromError = (error: unknown) => ({ problem: explain(error) });

  override componentDidUpdate(before: Props) {
    if (before.route !== this.props.route && this.state.problem !== undefined) this.setState({ problem: undefined });
  }

  override render() {
    if (this.state.problem === undefined) return this.props.children;
    return (
      <Note icon={CircleAlert} tone="bad" title="This page cannot be shown">
        <p role="alert">{this.state.problem}</p>
        <p>If berth was upgraded since the console opened, a reload fixes it. Sessions are not affected.</p>
        <Button onClick={() => location.reload()}>Reload</Button>
      </Note>
    );
  }
}
