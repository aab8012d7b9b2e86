import type { Disposable } from '../../system/disposable';
import type { Folder } from '../folders';
import { SoleTab } from '../pages/sole-tab';
import { RunPanel, type PanelServices } from './panel';
import { runAddress, type RunAddress } from './protocol';

/** The window's one run view. */
export class RunPanels implements Disposable {
  private readonly tab: SoleTab<RunAddress, RunPanel>;

  constructor(services: PanelServices) {
    this.tab = new SoleTab('cadre.run', runAddress, (tab, address) => new RunPanel(tab, address, services));
  }

  isOnScreen(run: string): boolean {
    return this.tab.onScreen?.address.run === run;
  }

  open(folder: Folder, run: string): void {
    this.tab.open({ folder: folder.uri.toString(), run });
  }

  dispose(): void {
    this.tab.dispose();
  }
}
