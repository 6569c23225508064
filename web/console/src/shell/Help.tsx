import { pages } from '../pages.ts';
import { Dialog } from '../ui/Dialog.tsx';

const keys = [
  ['j', 'Next in the list, as does ↓'],
  ['k', 'Previous in the list, as does ↑'],
  ['Enter', 'Open'],
  ['/', 'Search'],
  ['n', 'New session'],
  ...pages.flatMap(({ nav }) => (nav ? [[`g ${nav.key}`, `Go to ${nav.label}`] as const] : [])),
  ['?', 'This list'],
] as const;

/** Lists the keys. */
export function Help({ onClose }: { onClose: () => void }) {
  return (
    <Dialog title="Keyboard" onClose={onClose}>
      <dl className="shortcuts">
        {keys.map(([combination, meaning]) => (
          <div key={combination} className="row">
            <dt className="grow">{meaning}</dt>
            <dd className="row">{combination.split(' ').map((key, i) => <kbd key={i}>{key}</kbd>)}</dd>
          </div>
        ))}
      </dl>
      <p className="muted">A terminal or a field keeps every key while it has the focus.</p>
    </Dialog>
  );
}
