import path from 'node:path';
import type { BrowserContext, Page, Request } from 'playwright-core';
import { PagePool } from './browser';
import { EventEmitter, Uri } from './editor-api';
import { pagesOrigin, publish } from './server';
import themes from './themes.json';

export const EXTENSION = Uri.file(path.resolve(__dirname, '../../../..'));

const PAGE_API = `window.acquireVsCodeApi = () => ({
  postMessage: (message) => void (window.lastPost = toExtension(JSON.stringify(message))),
  setState: (state) => void (window.savedState = state),
  getState: () => window.savedState,
});`;

export type Theme = keyof typeof themes;

/** A page of Chromium in the place of the editor's `WebviewPanel`. Messages cross as JSON, and in order. */
export class Tab {
  private static readonly byPage = new Map<Page, Tab>();
  private static readonly pools = {
    running: new PagePool((context) => Tab.connect(context)),
    still: new PagePool(async (context) => {
      await Tab.connect(context);
      await context.clock.install({ time: 0 });
      await context.clock.pauseAt(3_600_000);
    }),
  };

  visible = true;
  title = '';
  /** The addresses that the page asked for, other than its own files. The browser can look up none of them. */
  readonly strayRequests: string[] = [];
  /** The length of all that the page has been sent. */
  bytesSent = 0;
  private readonly received = new EventEmitter<unknown>();
  private readonly viewChanged = new EventEmitter();
  private readonly outbox: string[] = [];
  private delivery: Promise<void> = Promise.resolve();
  readonly onDidChangeViewState = this.viewChanged.event;
  readonly webview;

  private constructor(
    readonly page: Page,
    private readonly pool: PagePool,
    private readonly origin: string,
  ) {
    this.webview = {
      html: '',
      cspSource: origin,
      asWebviewUri: ({ fsPath }: Uri) => `${origin}/${path.basename(fsPath)}`,
      onDidReceiveMessage: this.received.event,
      postMessage: (message: object) => this.post(message),
    };
    Tab.byPage.set(page, this);
  }

  /** A `still` tab's clock moves only when the test moves it. Call `Tab.closeAll` after each test. */
  static async open(clock: 'running' | 'still' = 'running'): Promise<Tab> {
    const pool = Tab.pools[clock];
    return new Tab(await pool.take(), pool, await pagesOrigin());
  }

  static async closeAll(): Promise<void> {
    const tabs = [...Tab.byPage.values()];
    Tab.byPage.clear();
    for (const { page, pool, delivery } of tabs) {
      await delivery;
      // It is silent until the next tab loads its own HTML, which is cheaper than loading an empty page in between.
      await page.evaluate('window.toExtension = () => {}; document.body.replaceChildren()');
      pool.giveBack(page);
    }
  }

  private static async connect(context: BrowserContext): Promise<void> {
    await context.exposeBinding('toExtension', ({ page }, json) =>
      Tab.byPage.get(page)?.received.fire(JSON.parse(json)),
    );
    await context.addInitScript(`${PAGE_API} addEventListener('DOMContentLoaded', () => ${themeScript('dark')});`);
    context.on('request', (request) => Tab.byPage.get(request.frame().page())?.note(request));
  }

  /** Loads the HTML that the product gave the tab. */
  async load(): Promise<void> {
    await this.page.goto(await publish(this.webview.html));
    await this.page.evaluate('document.fonts.load("16px codicon")');
  }

  async setTheme(theme: Theme): Promise<void> {
    await this.page.evaluate(themeScript(theme));
  }

  setVisible(visible: boolean): void {
    this.visible = visible;
    this.viewChanged.fire();
  }

  reveal(): void {
    this.setVisible(true);
  }

  /** Resolves once every message that is on its way has arrived, in either direction. */
  async settled(): Promise<void> {
    await this.page.evaluate('window.lastPost');
    await this.delivery;
  }

  /** Writes `test-results/pages-<name>.png`. */
  async screenshot(name: string): Promise<void> {
    await this.page.screenshot({ path: path.join(EXTENSION.fsPath, 'test-results', `pages-${name}.png`) });
  }

  private note(request: Request): void {
    if (!request.url().startsWith(`${this.origin}/`)) this.strayRequests.push(request.url());
  }

  private post(message: object): void {
    if (Tab.byPage.get(this.page) !== this) return;
    const json = JSON.stringify(message);
    this.bytesSent += json.length;
    if (this.outbox.push(json) === 1) this.delivery = this.delivery.then(() => this.flush());
  }

  private async flush(): Promise<void> {
    const dispatch = (batch: string) => {
      for (const data of JSON.parse(batch)) dispatchEvent(new MessageEvent('message', { data }));
    };
    await this.page.evaluate(dispatch, `[${this.outbox.splice(0).join()}]`);
  }
}

/** themes.json has the values that VS Code 1.114 gives the variables that the pages use, in its three default themes. */
function themeScript(theme: Theme): string {
  const declarations = Object.entries(themes[theme]).map(([name, value]) => `${name}: ${value}`);
  return `{
    document.documentElement.style.cssText = ${JSON.stringify(declarations.join(';'))};
    document.body.className = 'vscode-${theme}';
  }`;
}
