import assert from 'node:assert/strict';
import { until } from '../support/until';
import { createWorkspace, type Step, type Workspace } from '../support/workspace';
import { assertAccessible } from './accessibility';
import { chatState, promptFocused, startChat } from './driver/chat';
import type { Editor } from './driver/editor';

/** That many entries: a thought between two messages keeps them apart. */
function entries(count: number, word: string): Step {
  return { repeat: count / 2, steps: [{ think: 'Next.' }, { say: `${word} **{n}**.` }] };
}

describe('a long chat', function () {
  this.timeout(120_000);
  let workspace: Workspace;
  let editor: Editor;
  const transcript = () => editor.chat.getByRole('region', { name: 'Transcript' });
  const line = (text: string) => transcript().getByText(text, { exact: true });
  const distanceFromEnd = () => transcript().evaluate((list) => list.scrollHeight - list.scrollTop - list.clientHeight);

  async function endsWith(text: string): Promise<void> {
    await line(text).waitFor({ timeout: 90_000 });
    await until('the list to reach its end', async () => (await distanceFromEnd()) < 2);
  }

  /** What one short turn sends to the page, and how large the page is after it. */
  async function costOfTurn(name: string): Promise<{ bytes: number; elements: number }> {
    const traffic = await editor.chat.locator('body').evaluateHandle(() => {
      const seen = { bytes: 0 };
      window.addEventListener('message', ({ data }) => (seen.bytes += JSON.stringify(data).length));
      return seen;
    });
    workspace.script({ [name]: [{ say: `${name} is done.` }] });
    await editor.say(name);
    await endsWith(`${name} is done.`);
    await chatState(editor, 'Idle');
    return { bytes: await traffic.evaluate(({ bytes }) => bytes), elements: await editor.chat.locator('*').count() };
  }

  before(async () => {
    workspace = createWorkspace();
    workspace.script({ 'Warm up': [entries(200, 'Early')], 'Go long': [entries(20_000, 'Line')] });
    editor = await startChat(workspace);
  });
  after(() => editor?.stop());

  it('sends and draws no more for a turn after 20,000 entries than after 200', async () => {
    await editor.say('Warm up');
    await endsWith('Early 99.');
    const short = await costOfTurn('Probe one');
    await editor.say('Go long');
    await endsWith('Line 9999.');
    const long = await costOfTurn('Probe two');
    assert.ok(short.bytes < 5000 && long.bytes < 5000, `${short.bytes} bytes, then ${long.bytes}`);
    assert.ok(long.elements < short.elements * 1.25, `${short.elements} elements, then ${long.elements}`);
  });

  it('follows a growing message, stays put once the user scrolls up, and returns on request', async () => {
    const paragraphs = (word: string): Step => ({ repeat: 60, steps: [{ say: `${word} {n}.\n\n` }] });
    workspace.script({ Ramble: [paragraphs('Before'), { waitFor: 'more' }, paragraphs('After')] });
    await editor.say('Ramble');
    await endsWith('Before 59.');

    await transcript().hover();
    await editor.page.mouse.wheel(0, -400);
    await until('the list to scroll up', async () => (await distanceFromEnd()) >= 399);
    const place = await line('Before 30.').boundingBox();
    workspace.signal('more');
    await line('After 59.').waitFor();
    await chatState(editor, 'Idle');
    assert.deepEqual(await line('Before 30.').boundingBox(), place);

    await editor.chat.getByRole('button', { name: 'Scroll to End' }).click();
    await endsWith('After 59.');
  });

  it('lets go of the end when the scroll bar is dragged', async () => {
    const box = await transcript().boundingBox();
    assert.ok(box);
    const [x, y] = [box.x + box.width - 5, box.y + box.height - 5];
    await editor.page.mouse.move(x, y);
    await editor.page.mouse.down();
    await editor.page.mouse.move(x, y - 200, { steps: 4 });
    await editor.page.mouse.up();
    await editor.chat.getByRole('button', { name: 'Scroll to End' }).waitFor();
    await editor.say('Probe one');
    await endsWith('Probe one is done.');
  });

  it('opens at its end, and loads earlier pages as the user scrolls up', async () => {
    await editor.runCommand('View: Close Editor');
    await editor.runCommand('Cadre: Open Chat');
    await endsWith('Probe one is done.');
    await transcript().hover();
    await until('entries three pages back', async () => {
      await editor.page.mouse.wheel(0, -1200);
      return (
        (await transcript()
          .getByText(/^Line 98[0-4]\d\.$/)
          .count()) > 0
      );
    });
    const shown = await transcript()
      .getByText(/^Line \d+\.$/)
      .allTextContents();
    const numbers = shown.map((text) => Number(/\d+/.exec(text)));
    assert.deepEqual(
      numbers,
      numbers.map((_, index) => numbers[0] + index),
    );
  });

  it('finds entries that are not loaded, unfolds them, reads on from there, and returns to the end', async () => {
    const { keyboard } = editor.page;
    const found = transcript().locator('[aria-current]');
    const marked = () => found.evaluate(() => [...CSS.highlights.get('found')].map(String));
    await editor.chat.getByRole('textbox').press('ControlOrMeta+f');
    await keyboard.type('**42**');
    await editor.chat.getByRole('search').getByText('1 of 2').waitFor();
    await found.getByText('Line 42.').waitFor();
    await keyboard.press('Enter');
    await found.getByText('Early 42.').waitFor();
    await assertAccessible(editor.chat);

    await editor.chat.getByRole('searchbox').fill('next');
    await editor.chat.getByRole('search').getByText('1 of 10,000+').waitFor();
    await found.getByText('Next.').waitFor();
    assert.deepEqual(await marked(), ['Next']);

    await editor.chat.getByRole('searchbox').fill('line **9700');
    await found.getByText('Line 9700.').waitFor();
    await keyboard.press('Escape');
    await promptFocused(editor);
    await transcript().hover();
    await until('entries two pages on', async () => {
      await editor.page.mouse.wheel(0, 1200);
      return (
        (await transcript()
          .getByText(/^Line 97[7-9]\d\.$/)
          .count()) > 0
      );
    });
    await editor.chat.getByRole('button', { name: 'Scroll to End' }).click();
    await endsWith('Probe one is done.');
  });
});
