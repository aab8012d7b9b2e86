import path from 'node:path';
import { chromium, type Browser, type Locator } from 'playwright-core';
import { findBrowser } from '../../../src/builtin/plugins/gui/browser/find';
import type { PageName } from '../../../src/vscode/pages/page-html';
import type { PageCall, PageMessage } from '../../../src/vscode/pages/protocol';

const PAGES = path.resolve(__dirname, '../../../dist/pages');

export async function startBrowser(): Promise<Browser> {
  const executablePath = await findBrowser(undefined, { cwd: PAGES, env: process.env });
  const args = ['--disable-gpu', '--host-resolver-rules=MAP * ~NOTFOUND'];
  return chromium.launch({ executablePath, args, ignoreDefaultArgs: ['--hide-scrollbars'] });
}

export type Rig = Awaited<ReturnType<typeof openPage>>;

/** A built page, with the test in the extension's place. Its clock stands still unless the test moves it. */
export async function openPage(browser: Browser, name: PageName) {
  const page = await browser.newPage({ viewport: { width: 900, height: 800 } });
  page.on('pageerror', (error) => console.error(error));
  await page.clock.install({ time: 0 });
  await page.addInitScript(`
    window.sent = [];
    window.acquireVsCodeApi = () => ({ postMessage: (message) => sent.push(message), setState() {}, getState() {} });`);
  const html = `<!doctype html><meta charset="utf-8"><link rel="stylesheet" href="${name}.css">
    <body style="--vscode-font-size: 13px; --vscode-font-family: sans-serif; --vscode-foreground: black">
    <div id="root"></div><script src="${name}.js"></script>`;
  await page.route('**/*', (route) => {
    const file = path.basename(route.request().url()).split('?')[0];
    return route.fulfill(file === 'page' ? { body: html, contentType: 'text/html' } : { path: path.join(PAGES, file) });
  });
  await page.goto('http://localhost/page');
  await page.evaluate('document.fonts.load("16px codicon")');
  await page.clock.pauseAt(3_600_000);

  return {
    page,
    async post(...messages: object[]) {
      for (const data of messages)
        await page.evaluate((data) => dispatchEvent(new MessageEvent('message', { data })), data);
    },
    /** Lets as much time pass as a person takes to read. */
    read: () => page.clock.runFor(2000),
    async calls(method: string): Promise<PageCall[]> {
      const sent = await page.evaluate<PageMessage[]>('sent');
      return sent.filter((message) => message.kind === 'call').filter((call) => call.method === method);
    },
    /** Unlike `hover` and `click`, this neither waits for the target to be ready nor follows it. */
    async pointAt(target: Locator) {
      const { x, y, width, height } = await target.boundingBox();
      await page.mouse.move(x + width / 2, y + height / 2);
    },
    async click(clickCount = 1) {
      await page.mouse.down({ clickCount });
      await page.mouse.up({ clickCount });
    },
  };
}
