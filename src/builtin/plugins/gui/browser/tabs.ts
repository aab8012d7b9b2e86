import type { Browser, Page } from 'puppeteer-core';
import { settlesWithin } from '../../../../system/abort';
import { messageOf } from '../../../../system/errors';
import { oneLine } from '../../../../system/excerpt';
import { Outline } from './outline';

const LOAD_MS = 30_000;
const QUIET = { idleTime: 100, timeout: 3000 };
/** How long a page may go without answering: after an action, before the next one, and once its loading is stopped. */
const PATIENCE_MS = { after: 20_000, before: 2000, last: 10_000 };
const MOST_NEWS = 10;

/** A browser's tabs, and the one that the agent is on. A tab that a page opens becomes that one. */
export class Tabs {
  readonly outline = new Outline();
  private pages: Page[] = [];
  private current: Page | undefined;
  private news: string[] = [];

  constructor(private readonly browser: Browser) {}

  get connected(): boolean {
    return this.browser.connected;
  }

  /** The current tab, as of the last `refresh`. */
  async page(): Promise<Page> {
    return this.current && !this.current.isClosed() ? this.current : this.refresh();
  }

  async navigate(url: string): Promise<void> {
    const page = await this.page();
    const response = await page
      .goto(url, { waitUntil: 'domcontentloaded', timeout: LOAD_MS })
      .catch(async (error: unknown) => {
        // The browser's own page about the error is still on its way.
        await Promise.allSettled([page.waitForNetworkIdle(QUIET)]);
        throw error;
      });
    if (response && response.status() >= 400) this.tell(`The server answered HTTP ${response.status()}.`);
  }

  async back(): Promise<void> {
    await (await this.page()).goBack({ waitUntil: 'domcontentloaded', timeout: LOAD_MS });
  }

  async open(): Promise<void> {
    await this.browser.newPage();
    await this.refresh();
  }

  /** Tabs count from 1. */
  async switchTo(tab: number): Promise<void> {
    this.current = this.numbered(tab);
    await this.current.bringToFront();
  }

  async close(tab: number): Promise<void> {
    const page = this.numbered(tab);
    // A browser with a window ends with its last tab.
    if (this.pages.length === 1) await this.browser.newPage();
    await page.close();
  }

  /** Lets what an action has set off load. A page that never goes quiet is taken as it is. */
  async settle(): Promise<void> {
    await Promise.allSettled([(await this.page()).waitForNetworkIdle(QUIET)]);
    await this.refresh();
    await this.revive(PATIENCE_MS.after);
  }

  /** A page answers nothing while it waits for a server to respond, or while a script spins. This ends either. */
  async revive(patienceMs = PATIENCE_MS.before): Promise<void> {
    const page = await this.page();
    const answer = page.evaluate('0');
    if (await settlesWithin(answer, patienceMs)) return;
    const stopping = page.createCDPSession().then((session) => session.send('Page.stopLoading'));
    if (await settlesWithin(Promise.all([answer, stopping]), PATIENCE_MS.last)) {
      this.tell('The page was slow to answer, so its loading was stopped.');
      return;
    }
    this.tell(`${page.url()} had stopped answering, and its tab was closed.`);
    await this.close(this.pages.indexOf(page) + 1);
    await this.refresh();
  }

  /** Where the agent is, and what has happened since it was last told. */
  async report(): Promise<string> {
    const page = await this.page();
    const tabs = this.pages.map(
      (each, index) => `${index + 1}: ${oneLine(each.url(), 100)}${each === page ? ' (current)' : ''}`,
    );
    const place = `Page: ${oneLine(page.url(), 500)} ${JSON.stringify(oneLine(await page.title(), 200))}`;
    return [place, ...(tabs.length > 1 ? [`Tabs: ${tabs.join(', ')}`] : []), ...this.news.splice(0)].join('\n');
  }

  private numbered(tab: number): Page {
    const page = this.pages[tab - 1];
    if (!page) throw new Error(`There is no tab ${tab}. The tabs are 1 to ${this.pages.length}.`);
    return page;
  }

  private async refresh(): Promise<Page> {
    const added = (await this.browser.pages()).filter((page) => !this.pages.includes(page));
    for (const page of added) this.watch(page);
    this.pages = [...this.pages, ...added].filter((page) => !page.isClosed());
    const next = added.at(-1) ?? this.pages.find((page) => page === this.current) ?? this.pages.at(-1);
    if (!next) {
      await this.browser.newPage();
      return this.refresh();
    }
    if (next !== this.current) await next.bringToFront();
    return (this.current = next);
  }

  private watch(page: Page): void {
    // A dialog stops the page, and is on no screenshot.
    page.on('dialog', (dialog) => {
      this.tell(`A dialog (${dialog.type()}) was accepted: ${dialog.message()}`);
      dialog.accept(dialog.defaultValue()).catch((error: unknown) => this.tell(messageOf(error)));
    });
    page.on('pageerror', (error) => this.tell(`The page threw: ${messageOf(error)}`));
    page.on('console', (message) => {
      const isIcon = message.location().url?.endsWith('/favicon.ico');
      if (message.type() === 'error' && !isIcon) this.tell(`Console error: ${message.text()}`);
    });
    // A crashed tab answers nothing. Closing it lets the next action have a new one.
    page.on('error', () => {
      this.tell('The tab crashed, and was closed.');
      page.close().catch((error: unknown) => this.tell(messageOf(error)));
    });
  }

  private tell(news: string): void {
    this.news = [...this.news, oneLine(news, 500)].slice(-MOST_NEWS);
  }
}
