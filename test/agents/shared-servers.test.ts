import assert from 'node:assert/strict';
import path from 'node:path';
import { closeHosts, host } from '../support/host';
import { until } from '../support/until';
import { createWorkspace } from '../support/workspace';
import { startXvfb } from '../support/xvfb';
import { createSandbox } from './sandbox';
import { cadre as operation, say, ScriptedModel } from './scripted-model';
import { call } from './steps';
import { VENDORS } from './vendor-tools';

const WHERE = { claude: 'mcp__odd__where', codex: 'mcp__odd.where', gemini: 'mcp_odd_where', opencode: 'odd_where' };
/** How every PNG begins, in base64. */
const PNG = 'iVBORw0KGgo';

describe("a real agent with the user's MCP server and the desktop", function () {
  this.timeout(180_000);
  let model: ScriptedModel;
  let x: Awaited<ReturnType<typeof startXvfb>>;
  before(async () => (x = await startXvfb('320x200')));
  after(() => x.stop());
  beforeEach(async () => (model = await ScriptedModel.start()));
  afterEach(() => Promise.all([closeHosts(), model.stop()]));

  for (const vendor of VENDORS) {
    it(`${vendor} asks before it calls the server, and hands a screenshot to its model`, async () => {
      const args = [path.resolve(__dirname, '../support/odd-mcp-server.mjs')];
      const odd = { command: process.execPath, args, cwd: 'tools', env: { WORD: 'zanzibar', QUIET: '1' } };
      const workspace = createWorkspace({
        agent: { default: vendor },
        mcp: { servers: { odd }, share: ['odd'] },
        computer: { enabled: true, display: x.display },
      });
      workspace.write('tools/.keep', '');
      const env = { ...createSandbox(model.url).env, CADRE_HOME: workspace.home };
      // OpenCode sends images only to a model that is said to see them.
      const seeing = '"modalities":{"input":["text","image"],"output":["text"]},"tool_call"';
      env.OPENCODE_CONFIG_CONTENT = env.OPENCODE_CONFIG_CONTENT.replaceAll('"tool_call"', seeing);
      const cadre = await host(workspace, { environment: async () => env });
      let sent = '';
      model.server.on('request', (request) => request.on('data', (chunk) => (sent += chunk)));
      const script = model.script('Look around.', [
        operation('computer_lock_acquire'),
        operation('computer_screenshot'),
        call(WHERE[vendor], {}),
        say('Seen.'),
      ]);

      await cadre.say('Look around.');
      for (const expected of [/^desktop$/, /odd.+where/]) {
        const { id, action } = await cadre.request('ea');
        assert.match(action.name, expected);
        await cadre.call('answer_request', { id, answer: 'once' });
        await until('the answer', () => !cadre.mirror.requests.has(id));
      }
      assert.equal((await cadre.settle()).output, 'Seen.');
      assert.match(script.seen.at(-1).latest, /project\/tools.*zanzibar/);
      assert.ok(sent.includes(PNG), 'The model got no image.');
      assert.deepEqual(model.problems, []);
    });
  }
});
