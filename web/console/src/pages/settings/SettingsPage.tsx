// This browser's preferences, and mail's settings and storage.
import { formatBytes } from '../../lib/bytes.ts';
import { useCan } from '../../lib/me.ts';
import { useCall } from '../../lib/query.ts';
import { Preferences } from '../../shell/Preferences.tsx';
import { Await } from '../../ui/Note.tsx';
import { Page } from '../../ui/Page.tsx';
import { MailForm } from './MailForm.tsx';
import './settings.css';

function Use({ name, hint, used, limit }: { name: string; hint: string; used: number; limit: number }) {
  return (
    <div className="settings-use" data-tone={used >= 0.9 * limit ? 'attention' : 'accent'}>
      <div className="row"><h2 className="grow">{name}</h2>{formatBytes(used)} of {formatBytes(limit)}</div>
      <progress aria-label={name} value={used} max={limit} />
      <p className="muted">{hint}</p>
    </div>
  );
}

export function SettingsPage() {
  const can = useCan();
  return (
    <Page title="Settings">
      <div className="settings stack">
        <h2>This browser</h2>
        <Preferences />
        {can('mail.settings') && <MailSettings />}
      </div>
    </Page>
  );
}

function MailSettings() {
  const mail = useCall('mail.settings', {}, ['mail.']);
  return (
    <Await of={mail} what="mail’s settings">{(settings) => (
      <>
        <h2>Mail’s storage</h2>
        <div className="card padded stack">
          <Use name="Stored" hint="All content, and 128 bytes for each message." used={settings.storedBytes} limit={settings.maxStoredBytes} />
          <Use name="Undelivered" hint="Content that is held, pending or dispatching." used={settings.queuedBytes} limit={settings.maxQueuedBytes} />
          {settings.nearlyFull && <p className="problem" role="status">Nearly full. At a limit, sends are refused: raise it below.</p>}
        </div>
        <h2>Mail</h2>
        <MailForm settings={settings} />
      </>
    )}</Await>
  );
}
