import { EXTENSION, Tab } from './tab';
import type { Locator } from 'playwright-core';
import type { PageName } from '../../../../src/vscode/pages/page-html';
import { PageLink } from '../../../../src/vscode/pages/page-link';
import type { PageCall } from '../../../../src/vscode/pages/protocol';

export type StillPage = Awaited<ReturnType<typeof openStillPage>>;

/** A built page, with the test in the controller's place. Its clock stands still unless the test moves it. */
export async function openStillPage(name: PageName) {
  const tab = await Tab.open('still');
  const { page } = tab;
  const calls: PageCall[] = [];
  const answer = (call: PageCall) => new Promise(() => calls.push(call));
  const link = new PageLink<object>(tab, EXTENSION, name, { ready() {}, answer });
  await tab.load();

  return {
    page,
    async post(...messages: object[]) {
      for (const message of messages) link.post(message);
      await tab.settled();
    },
    /** Lets as much time pass as a person takes to read. */
    read: () => page.clock.runFor(2000),
    async calls(method: string): Promise<PageCall[]> {
      await tab.settled();
      return calls.filter((call) => call.method === method);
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
