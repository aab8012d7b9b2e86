import type { Disposable } from '../../system/disposable';
import type { Need } from '../attention';
import type { Folder } from '../folders';
import { SoleTab } from '../pages/sole-tab';
import { DashboardPanel, type PanelServices } from './panel';
import { dashboardAddress, type DashboardAddress } from './protocol';

/** The window's one dashboard. */
export class DashboardPanels implements Disposable {
  private readonly tab: SoleTab<DashboardAddress, DashboardPanel>;

  constructor(services: PanelServices) {
    this.tab = new SoleTab(
      'cadre.dashboard',
      dashboardAddress,
      (tab, address) => new DashboardPanel(tab, address, services),
    );
  }

  /** It has every request of its folder, and the other needs of the active EA. */
  shows(need: Need): boolean {
    if (need.kind === 'change' || this.tab.onScreen?.address.folder !== need.folder.uri.toString()) return false;
    const { ea } = need.kind === 'plan' ? need.run : need.agent;
    return need.kind === 'request' || ea === need.folder.standing?.activeEa;
  }

  open(folder: Folder): void {
    this.tab.open({ folder: folder.uri.toString() });
  }

  dispose(): void {
    this.tab.dispose();
  }
}
