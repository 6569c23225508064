// The keys that a phone's keyboard lacks.
import { ArrowDown, ArrowLeft, ArrowRight, ArrowUp, CornerDownLeft } from 'lucide-react';
import { Store, useStore } from '../lib/store.ts';
import { Button } from '../ui/Button.tsx';
import type { Viewer } from './viewer.ts';

const arrows = [['Left', ArrowLeft, 'D'], ['Down', ArrowDown, 'B'], ['Up', ArrowUp, 'A'], ['Right', ArrowRight, 'C']] as const;
const never = new Store(false);

/** It takes its room before there is a viewer, so that the terminal's first size is the right one. */
export function PhoneKeys({ viewer }: { viewer?: Viewer }) {
  const ctrl = useStore(viewer?.ctrl ?? never);
  const term = viewer?.display.term;
  function arrow(letter: string) {
    term?.input(`\x1b${ctrl ? '[1;5' : term.modes.applicationCursorKeysMode ? 'O' : '['}${letter}`);
    viewer?.ctrl.set(false);
  }
  function toggleCtrl() {
    viewer?.ctrl.set(!ctrl);
    term?.focus(); // a letter comes next
  }
  return (
    // A key that took the focus would put the phone's keyboard away.
    <div className="term-keys" role="toolbar" aria-label="Terminal keys" onMouseDown={(event) => event.preventDefault()}>
      <Button onClick={() => term?.input('\x1b')}>Esc</Button>
      <Button onClick={() => term?.input('\t')}>Tab</Button>
      <Button kind={ctrl ? 'primary' : undefined} aria-pressed={ctrl} onClick={toggleCtrl}>Ctrl</Button>
      {arrows.map(([name, icon, letter]) => <Button key={name} title={name} icon={icon} onClick={() => arrow(letter)} />)}
      <Button title="Enter" icon={CornerDownLeft} onClick={() => term?.input('\r')} />
    </div>
  );
}
