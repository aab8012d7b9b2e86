// A new context or page costs Chromium more than most tests do, so the pages of one Mocha process are used again.
import { chromium, type Browser, type BrowserContext, type Page } from 'playwright-core';
import { findBrowser } from '../../../../src/builtin/plugins/gui/browser/find';

const VIEWPORT = { width: 900, height: 800 };

let browser: Promise<Browser> | undefined;

async function launch(): Promise<Browser> {
  const executablePath = await findBrowser(process.env.CADRE_TEST_LEAN_CHROMIUM, { cwd: __dirname, env: process.env });
  const args = ['--disable-gpu', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'];
  return chromium.launch({ executablePath, args, ignoreDefaultArgs: ['--hide-scrollbars'] });
}

/** Pages that share one context, and with it a cache and a clock. */
export class PagePool {
  private context: Promise<BrowserContext> | undefined;
  private readonly idle: Page[] = [];

  constructor(private readonly prepare: (context: BrowserContext) => Promise<void>) {}

  async take(): Promise<Page> {
    this.context ??= this.createContext();
    const page = this.idle.pop() ?? (await (await this.context).newPage());
    await page.setViewportSize(VIEWPORT);
    await page.mouse.move(0, 0);
    return page;
  }

  giveBack(page: Page): void {
    this.idle.push(page);
  }

  private async createContext(): Promise<BrowserContext> {
    browser ??= launch();
    // With no graphics card, every frame of a spinner is drawn by the processor.
    const context = await (await browser).newContext({ viewport: VIEWPORT, reducedMotion: 'reduce' });
    context.on('weberror', (failure) => console.error(failure.error()));
    await this.prepare(context);
    return context;
  }
}

// This file is loaded outside any `describe`, so the hook runs after the last test of the process.
after(async () => (await browser)?.close());
