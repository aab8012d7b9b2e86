import type { Disposable } from '../../system/disposable';
import type { Folder } from '../folder';
import { SoleTab } from '../pages/sole-tab';
import type { PanelServices, RunPanel } from './panel';
import type { RunAddress } from './protocol';

/** The window's one run view. */
export class RunPanels implements Disposable {
  private readonly tab: SoleTab<RunAddress, RunPanel>;

  constructor(services: PanelServices) {
    this.tab = new SoleTab('cadre.run', async () => {
      const [{ RunPanel }, { runAddress }] = await Promise.all([import('./panel'), import('./protocol')]);
      return { addresses: runAddress, create: (tab, address) => new RunPanel(tab, address, services) };
    });
  }

  isOnScreen(run: string): boolean {
    return this.tab.onScreen?.address.run === run;
  }

  async open(folder: Folder, run: string): Promise<void> {
    await this.tab.open({ folder: folder.uri.toString(), run });
  }

  dispose(): void {
    this.tab.dispose();
  }
}
