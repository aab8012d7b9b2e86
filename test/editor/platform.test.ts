import assert from 'node:assert/strict';
import { calls, says, startModel } from '../support/builtin-model';
import { startProxy } from '../support/company-network';
import { spawn } from '../support/host';
import { createRepository } from '../support/repository';
import { until } from '../support/until';
import { createWorkspace } from '../support/workspace';
import { promptFocused } from './driver/chat';
import { journeys, openFolder } from './driver/journey';

async function ask(text: string, ...where: Parameters<typeof openFolder>) {
  const editor = await openFolder(...where);
  await editor.runCommand('Cadre: Open Chat');
  await promptFocused(editor);
  await editor.say(text);
  return editor;
}

// These use no POSIX tool, so that they can run on every system.
journeys('on this system', () => {
  it('an EA delegates through its MCP server, and a command of its worker becomes a verified commit', async () => {
    const landing = { land: 'auto', verify: `node -e "require('./made.json')"` };
    const repository = createRepository({}, { landing });
    repository.script({
      'Make it.': [spawn('maker', 'Write the file.')],
      'Write the file.': [{ run: 'node -p "6 * 7" > made.json' }, { say: 'Written.' }],
    });
    await ask('Make it.', repository);
    await until('the change to land', () => repository.history().length === 2, 120_000);
    assert.equal(repository.read('made.json').trim(), '42');
  });

  it("the setting http.proxy and an extra authority hold for the model, the link reader and an agent's commands", async () => {
    const [proxy, model] = await Promise.all([startProxy(), startModel()]);
    try {
      const baseURL = `${proxy.publish('model', model.url)}/v1`;
      const workspace = createWorkspace({
        agent: { default: 'builtin' },
        permissions: { default: 'auto-approve' },
        builtin: { model: { provider: 'openai-compatible', id: 'tiny', baseURL }, modelRetries: 0 },
      });
      model.script(
        calls('execute_bash', { command: 'node -p "new URL(process.env.HTTPS_PROXY).host"' }),
        calls('LinkReader', { url: proxy.publish('docs', model.url) }),
        says('All is reachable.'),
      );
      const options = { settings: { 'http.proxy': proxy.url }, env: { NODE_EXTRA_CA_CERTS: proxy.authority } };
      const editor = await ask('Look around.', workspace, options);
      await editor.chat.getByText('All is reachable.').waitFor();
      assert.ok(model.last().includes(proxy.address));
      assert.deepEqual([...new Set(proxy.visits)].sort(), ['docs.corp.test:443', 'model.corp.test:443']);
    } finally {
      await Promise.all([proxy.stop(), model.stop()]);
    }
  });
});
