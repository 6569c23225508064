import { chooseCompany, companies, useCompany } from '../lib/company.ts';
import { go, useRoute } from '../lib/router.ts';
import { useStore } from '../lib/store.ts';
import { pages } from '../pages.ts';
import { appHref, appLocation, goToApp } from '../plugins/location.ts';
import { isAt, pathOf, usePages } from '../plugins/paths.ts';

/** The same page opens for the other company. What follows its path belongs to the company that is left. */
export function CompanyPicker() {
  const [all = [], current] = [useStore(companies).data, useCompany()];
  const [pluginPages, here, [name]] = [usePages(), useStore(appLocation), useRoute()];
  function choose(prefix: string) {
    chooseCompany(prefix);
    const page = pages.find((one) => one.name === name);
    const pluginPage = pluginPages.find((one) => isAt(one, here));
    if (here) goToApp(appHref(prefix, ...(pluginPage ? pathOf(pluginPage) : ['dashboard'])));
    else if (page?.ofCompany) go(page.under ?? page.name);
  }
  return all.length > 1 && (
    <select className="company" aria-label="Company" value={current?.issuePrefix} onChange={(event) => choose(event.target.value)}>
      {all.map((one) => <option key={one.id} value={one.issuePrefix}>{one.name}</option>)}
    </select>
  );
}
