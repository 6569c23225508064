// What the console shows at Paperclip's paths: the dashboard, a plugin's page, or plugins' tabs for one entity.
import type { PluginSlot } from '@berth/sdk';
import { Compass, LayoutDashboard, Settings } from 'lucide-react';
import { useEffect } from 'react';
import { appRoute, type HostLocation } from '../../../frame/src/protocol.ts';
import { chooseCompany } from '../lib/company.ts';
import { href } from '../lib/router.ts';
import { useStore } from '../lib/store.ts';
import { CompanyPage } from '../pages/company/CompanyPage.tsx';
import { Await, Note } from '../ui/Note.tsx';
import { Page, Tabs } from '../ui/Page.tsx';
import { appHref, appLocation } from './location.ts';
import { pageAt, pathOf, usePages, wordsOf } from './paths.ts';
import { pluginUIs, usePluginCompany, useSlots, type Entity, type Placed } from './registry.ts';
import { phone, PluginSidebar } from './Sidebar.tsx';
import { PluginLaunchers, PluginSlots, Slot } from './Slots.tsx';

const companyPages = ['agents', 'routines', 'projects', 'goals', 'skills'];

export function AppPage() {
  const here = useStore(appLocation);
  const company = usePluginCompany();
  const prefix = company?.issuePrefix;
  const page = pageAt(usePages(), here);
  const [first = '', entityId] = wordsOf(here);
  useEffect(() => void (prefix && chooseCompany(prefix)), [prefix]);

  function show() {
    if (here && first === 'issues' && !page) return <ToIssue here={here} />;
    if (!here || ![prefix?.toUpperCase(), ''].includes(here.pathname.split('/')[1]?.toUpperCase())) return <Missing />;
    if (page) return <PluginPage page={page} />;
    if (companyPages.includes(first)) return <CompanyPage company={company} route={[first, entityId ?? '', new URLSearchParams(here.search).get('tab') ?? '']} />;
    if (first === 'runs' && entityId) return <EntityPage here={here} entity={{ entityType: 'run', entityId }} />;
    return first === 'dashboard' || first === '' ? <Dashboard /> : <Missing />;
  }
  return <Await of={{ ...useStore(pluginUIs), reload: pluginUIs.reload }} what="plugins’ pages">{show}</Await>;
}

/** Issues have a page of the console's own. */
function ToIssue({ here }: { here: HostLocation }) {
  const [, id] = wordsOf(here);
  const query = new URLSearchParams(here.search);
  const rest = query.get(id === 'new' ? 'projectId' : 'tab');
  const to = id ? `${href('issues')}/${id}${rest ? `/${encodeURIComponent(rest)}` : ''}` : href('board');
  useEffect(() => location.replace(to), [to]);
  return null;
}

function Missing() {
  return (
    <Note icon={Compass} title="No plugin has a page here">
      <p>Its plugin may have failed, or be disabled for this company.</p>
      <a className="link" href={href('plugins')}>Go to the plugins</a>
    </Note>
  );
}

function PluginPage({ page }: { page: Placed<PluginSlot> }) {
  const { plugin, company, item } = page;
  const side = useSlots('routeSidebar', { plugin: plugin.id }).find((one) => item.type === 'page' && one.item.routePath === item.routePath);
  return (
    <Page full={item.type === 'page'} title={item.displayName} beside={<span className="muted clip">{plugin.displayName} · {company.name}</span>}
      actions={item.type !== 'page' && <PluginLaunchers zone={item.type} plugin={plugin.id} />}>
      <div className="plugin-page" data-side={side && true}>
        {side && <Slot of={side} />}
        <Slot of={page} />
      </div>
    </Page>
  );
}

function Dashboard() {
  const widgets = useSlots('dashboardWidget');
  const settings = usePages().filter((one) => one.item.type !== 'page');
  return (
    <Page title="Dashboard" beside={<span className="muted clip">{usePluginCompany()?.name}</span>} actions={<PluginLaunchers zone="dashboardWidget" />}>
      <div className="stack">
        {useStore(phone) && <PluginSidebar />}
        <div className="plugin-widgets">
          {widgets.map((one) => (
            <section key={one.key} className="card padded stack">
              <h2 className="row"><span className="clip grow">{one.item.displayName}</span><small className="muted clip">{one.plugin.displayName}</small></h2>
              <Slot of={one} />
            </section>
          ))}
        </div>
        {widgets.length === 0 && <Note icon={LayoutDashboard} title="No plugin has a widget for this company" />}
        <div className="plugin-toolbar">
          {settings.map((one) => (
            <a key={one.key} className="button" href={appHref(one.company.issuePrefix, ...pathOf(one))}><Settings />{one.item.displayName}</a>
          ))}
          <PluginLaunchers zone="settingsPage" />
        </div>
      </div>
    </Page>
  );
}

function EntityPage({ here, entity }: { here: HostLocation; entity: Entity }) {
  const tabs = useSlots('detailTab', entity);
  const current = tabs.find((one) => one.key === new URLSearchParams(here.search).get('tab')) ?? tabs[0];
  const actions = ['toolbarButton', 'contextMenuItem'].map((type) => <div key={type} className="plugin-toolbar"><PluginSlots type={type} {...entity} /></div>);
  return (
    <Page full title={`${entity.entityType} ${entity.entityId}`} actions={<>{actions}<PluginLaunchers zone="detailTab" {...entity} /></>}>
      <Tabs tabs={tabs.map((one) => ({ label: one.item.displayName, href: `${appRoute}${here.pathname}?tab=${encodeURIComponent(one.key)}`, current: one === current }))} />
      <div className="plugin-tab stack">
        {current ? <Slot of={current} /> : <Note icon={Compass} title={`No plugin has a tab for this ${entity.entityType}`} />}
      </div>
    </Page>
  );
}
