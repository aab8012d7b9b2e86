import assert from 'node:assert/strict';
import { assertAccessible } from '../editor/accessibility';
import { chatIn, type Chat } from '../integration/pages/harness/chat';
import { closeTabs, closeWindows, openWindow, type TestWindow } from '../integration/pages/harness/window';
import { until } from '../support/until';
import { createWorkspace, type Step, type Workspace } from '../support/workspace';

/** That many entries: a thought between two messages keeps them apart. */
function entries(count: number, word: string): Step {
  return { repeat: count / 2, steps: [{ think: 'Next.' }, { say: `${word} **{n}**.` }] };
}

describe('a long chat', function () {
  this.timeout(120_000);
  let workspace: Workspace;
  let cadre: TestWindow;
  let chat: Chat;
  const line = (text: string) => chat.transcript.getByText(text, { exact: true });
  const distanceFromEnd = () =>
    chat.transcript.evaluate((list) => list.scrollHeight - list.scrollTop - list.clientHeight);

  async function start() {
    workspace = createWorkspace();
    workspace.script({ 'Warm up': [entries(200, 'Early')], 'Go long': [entries(20_000, 'Line')] });
    cadre = await openWindow(workspace);
  }

  async function endsWith(text: string): Promise<void> {
    await line(text).waitFor({ timeout: 90_000 });
    await until('the list to reach its end', async () => (await distanceFromEnd()) < 2);
  }

  /** What one short turn sends to the page, and how large the page is after it. */
  async function costOfTurn(name: string): Promise<{ bytes: number; elements: number }> {
    await chat.state('Idle');
    const before = chat.tab.bytesSent;
    workspace.script({ [name]: [{ say: `${name} is done.` }] });
    await chat.say(name);
    await endsWith(`${name} is done.`);
    await chat.state('Idle');
    return { bytes: chat.tab.bytesSent - before, elements: await chat.page.locator('*').count() };
  }

  describe('that grows while it is open', () => {
    beforeEach(async () => {
      await start();
      chat = chatIn(await cadre.openChat());
    });
    afterEach(closeWindows);

    it('sends and draws no more for a turn after 20,000 entries than after 200', async () => {
      await chat.say('Warm up');
      await endsWith('Early 99.');
      const short = await costOfTurn('Probe one');
      await chat.say('Go long');
      await endsWith('Line 9999.');
      const long = await costOfTurn('Probe two');
      assert.ok(short.bytes < 5000 && long.bytes < 5000, `${short.bytes} bytes, then ${long.bytes}`);
      assert.ok(long.elements < short.elements * 1.25, `${short.elements} elements, then ${long.elements}`);
    });

    it('follows a growing message, stays put once the user scrolls up, and returns on request', async () => {
      const paragraphs = (word: string): Step => ({ repeat: 60, steps: [{ say: `${word} {n}.\n\n` }] });
      workspace.script({ Ramble: [paragraphs('Before'), { waitFor: 'more' }, paragraphs('After')] });
      await chat.say('Ramble');
      await endsWith('Before 59.');

      await chat.transcript.hover();
      await chat.page.mouse.wheel(0, -400);
      await until('the list to scroll up', async () => (await distanceFromEnd()) >= 399);
      const place = await line('Before 30.').boundingBox();
      workspace.signal('more');
      await line('After 59.').waitFor();
      await chat.state('Idle');
      assert.deepEqual(await line('Before 30.').boundingBox(), place);

      await chat.page.getByRole('button', { name: 'Scroll to End' }).click();
      await endsWith('After 59.');
    });

    it('lets go of the end when the scroll bar is dragged', async () => {
      await chat.say('Warm up');
      await endsWith('Early 99.');
      await chat.state('Idle');
      const box = await chat.transcript.boundingBox();
      assert.ok(box);
      const [x, y] = [box.x + box.width - 5, box.y + box.height - 5];
      await chat.page.mouse.move(x, y);
      await chat.page.mouse.down();
      await chat.page.mouse.move(x, y - 200, { steps: 4 });
      await chat.page.mouse.up();
      await chat.page.getByRole('button', { name: 'Scroll to End' }).waitFor();
      await chat.say('Go on');
      await endsWith('Noted.');
    });
  });

  // These tests only read the chat, so they share its 20,000 entries.
  describe('that is opened later', () => {
    before(async () => {
      await start();
      await cadre.ask('Warm up');
      await cadre.ask('Go long');
    });
    beforeEach(async () => (chat = chatIn(await cadre.openChat())));
    afterEach(closeTabs);
    after(closeWindows);

    it('opens at its end, and loads earlier pages as the user scrolls up', async () => {
      await endsWith('Line 9999.');
      await chat.transcript.hover();
      await until('entries three pages back', async () => {
        await chat.page.mouse.wheel(0, -1200);
        return (await chat.transcript.getByText(/^Line 98[0-4]\d\.$/).count()) > 0;
      });
      const shown = await chat.transcript.getByText(/^Line \d+\.$/).allTextContents();
      const numbers = shown.map((text) => Number(/\d+/.exec(text)));
      assert.deepEqual(
        numbers,
        numbers.map((_, index) => numbers[0] + index),
      );
    });

    it('finds entries that are not loaded, unfolds them, reads on from there, and returns to the end', async () => {
      const { keyboard } = chat.page;
      const found = chat.transcript.locator('[aria-current]');
      const marked = () => found.evaluate(() => [...CSS.highlights.get('found')].map(String));
      await chat.page.getByRole('textbox').press('ControlOrMeta+f');
      await keyboard.type('**42**');
      await chat.page.getByRole('search').getByText('1 of 2').waitFor();
      await found.getByText('Line 42.').waitFor();
      await keyboard.press('Enter');
      await found.getByText('Early 42.').waitFor();
      await assertAccessible(chat.page);

      await chat.page.getByRole('searchbox').fill('next');
      await chat.page.getByRole('search').getByText('1 of 10,000+').waitFor();
      await found.getByText('Next.').waitFor();
      assert.deepEqual(await marked(), ['Next']);

      await chat.page.getByRole('searchbox').fill('line **9700');
      await found.getByText('Line 9700.').waitFor();
      await keyboard.press('Escape');
      await chat.promptFocused();
      await chat.transcript.hover();
      await until('entries two pages on', async () => {
        await chat.page.mouse.wheel(0, 1200);
        return (await chat.transcript.getByText(/^Line 97[7-9]\d\.$/).count()) > 0;
      });
      await chat.page.getByRole('button', { name: 'Scroll to End' }).click();
      await endsWith('Line 9999.');
    });
  });
});
