import type { Disposable } from '../../system/disposable';
import type { Folder } from '../folder';
import type { Need } from '../needs';
import { SoleTab } from '../pages/sole-tab';
import type { DashboardPanel, PanelServices } from './panel';
import type { DashboardAddress } from './protocol';

/** The window's one dashboard. */
export class DashboardPanels implements Disposable {
  private readonly tab: SoleTab<DashboardAddress, DashboardPanel>;

  constructor(services: PanelServices) {
    this.tab = new SoleTab('cadre.dashboard', async () => {
      const [{ DashboardPanel }, { dashboardAddress }] = await Promise.all([import('./panel'), import('./protocol')]);
      return { addresses: dashboardAddress, create: (tab, address) => new DashboardPanel(tab, address, services) };
    });
  }

  /** It has every request and problem of its folder, and the other needs of the active EA. */
  shows(need: Need): boolean {
    if (
      need.kind === 'change' ||
      need.kind === 'goal' ||
      this.tab.onScreen?.address.folder !== need.folder.uri.toString()
    )
      return false;
    if (need.kind === 'problem') return true;
    return need.kind === 'request' || need.ea === need.folder.overview?.activeEa;
  }

  async open(folder: Folder): Promise<void> {
    await this.tab.open({ folder: folder.uri.toString() });
  }

  dispose(): void {
    this.tab.dispose();
  }
}
