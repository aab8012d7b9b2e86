import * as vscode from 'vscode';
import type { z } from 'zod';
import type { Disposable } from '../../system/disposable';
import { createTab } from './tabs';

interface Panel<Address> extends Disposable {
  show(address: Address): void;
}

/** The code behind a tab, which is loaded when the first of its kind opens. */
interface PageCode<Address, P> {
  addresses: z.ZodType<Address>;
  create: (tab: vscode.WebviewPanel, address: Address) => P;
}

/** Keeps one tab of a kind in the window, which switches from address to address and comes back after a reload. */
export class SoleTab<Address, P extends Panel<Address>> implements Disposable {
  private readonly serializer: Disposable;
  private current: { tab: vscode.WebviewPanel; panel: P } | undefined;

  constructor(
    private readonly viewType: string,
    private readonly load: () => Promise<PageCode<Address, P>>,
  ) {
    const deserializeWebviewPanel = async (tab: vscode.WebviewPanel, state: unknown): Promise<void> => {
      const { addresses, create } = await load();
      const address = addresses.safeParse(state).data;
      if (address && !this.current) this.adopt(tab, create(tab, address));
      else tab.dispose();
    };
    this.serializer = vscode.window.registerWebviewPanelSerializer(viewType, { deserializeWebviewPanel });
  }

  /** A tab behind another does not count. */
  get onScreen(): P | undefined {
    return this.current?.tab.visible ? this.current.panel : undefined;
  }

  /** `column` is where a new tab opens. */
  async open(address: Address, column = vscode.ViewColumn.Active, preserveFocus = false): Promise<P> {
    const { create } = await this.load();
    if (!this.current) {
      const tab = createTab(this.viewType, column, preserveFocus);
      return this.adopt(tab, create(tab, address));
    }
    this.current.panel.show(address);
    this.current.tab.reveal(undefined, preserveFocus);
    return this.current.panel;
  }

  dispose(): void {
    this.current?.panel.dispose();
    this.serializer.dispose();
  }

  private adopt(tab: vscode.WebviewPanel, panel: P): P {
    this.current = { tab, panel };
    tab.onDidDispose(() => {
      panel.dispose();
      this.current = undefined;
    });
    return panel;
  }
}
