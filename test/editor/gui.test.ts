import assert from 'node:assert/strict';
import { clickAt, serveBoard } from '../integration/gui/board';
import { calls, says, startModel } from '../support/builtin-model';
import { closeAll, closeLater, pdfOf, serveHttp } from '../support/plugin-rig';
import { createWorkspace } from '../support/workspace';
import { chatState, startChat } from './driver/chat';

describe('the MCP and GUI plugins in the editor', () => {
  after(closeAll);

  it('read a PDF with consent, drive a browser, and show each step with its point', async function () {
    this.timeout(180_000);
    const model = await startModel();
    closeLater(model.stop);
    const [board, docs] = [
      await serveBoard(),
      await serveHttp((_request, response) => response.end(pdfOf('Bin the card.'))),
    ];
    const local = { provider: 'openai-compatible', id: 'tiny', baseURL: `${model.url}/v1` };
    const gui = { loopIntervalInMs: 0, screenSize: { width: 800, height: 400 } };
    const editor = await startChat(createWorkspace({ agent: { default: 'builtin' }, builtin: { model: local, gui } }));
    closeLater(() => editor.stop());
    const { chat } = editor;
    async function allow(text: RegExp) {
      await chat
        .getByRole('group', { name: /Permission request/ })
        .filter({ hasText: text })
        .getByRole('button', { name: 'Allow once' })
        .click();
    }

    model.script(
      calls('LinkReader', { url: docs.url }),
      calls('navigate', { content: board.url }),
      calls('click', { point: '640 100' }),
      calls('drag', { start_point: '100 120', end_point: '500 120' }),
      says('The card is in the bin.'),
    );
    await editor.say('Do as the PDF says.');
    await allow(/has a loopback address/);
    await allow(/Use the browser on/);
    await chat.getByText('The card is in the bin.').waitFor();
    await chatState(editor, 'Idle');
    await board.saw(...clickAt('640 100'), 'drop card');
    assert.match(model.last(), /Bin the card\./);

    const step = chat.getByRole('group', { name: 'Drag', exact: true });
    await step
      .getByRole('img', { name: /^Acted at 12\.5% from the left and 30\.0% from the top, then at 62\.5%/ })
      .waitFor();
    const ring = await step.evaluate((card) => {
      const [image, mark] = ['img', 'circle'].map((tag) => card.querySelector(tag).getBoundingClientRect());
      return [(mark.x + mark.width / 2 - image.x) / image.width, (mark.y + mark.height / 2 - image.y) / image.height];
    });
    assert.ok(Math.abs(ring[0] - 0.125) < 0.01 && Math.abs(ring[1] - 0.3) < 0.01, `The ring is at ${ring}.`);
    await editor.screenshot('gui-steps');
  });
});
