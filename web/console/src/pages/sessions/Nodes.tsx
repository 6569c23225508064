// The other machines that are away, and why.
import { Unplug } from 'lucide-react';
import { nodes } from '../../lib/sessions.ts';
import { useStore } from '../../lib/store.ts';
import { Age } from '../../ui/Age.tsx';

export function OfflineNodes() {
  return useStore(nodes).filter(({ state }) => state !== 'online').map(({ name, reason, lastSeen }) => (
    <p key={name} className="offline-node row muted" role="status">
      <Unplug /><b>{name}</b> is offline{lastSeen && <span>(seen <Age since={lastSeen} /> ago)</span>}
      <span className="clip" title={reason}>{reason}</span>
    </p>
  ));
}
