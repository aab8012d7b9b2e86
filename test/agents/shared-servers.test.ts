import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { closeHosts, host } from '../support/host';
import { until } from '../support/until';
import { createWorkspace } from '../support/workspace';
import { startXvfb } from '../support/xvfb';
import { createSandbox } from './sandbox';
import { cadre as operation, say, ScriptedModel, shell } from './scripted-model';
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
    it(`${vendor} asks before it calls the server, hands a screenshot to its model, and has no secret on a command line`, async () => {
      const args = [path.resolve(__dirname, '../support/odd-mcp-server.mjs')];
      const secret = randomUUID();
      const odd = { command: process.execPath, args, cwd: 'tools', env: { WORD: secret, QUIET: '1' } };
      // Nothing answers at this address. The agent is handed it all the same.
      const remote = { url: `${model.url}/mcp?key=${secret}`, headers: { 'X-Key': secret } };
      const workspace = createWorkspace({
        agent: { default: vendor },
        mcp: { servers: { odd, remote }, share: ['odd', 'remote'] },
        permissions: { allow: ['printenv CADRE_AGENT'] },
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
      let token = '';
      const script = model.script('Look around.', [
        operation('computer_lock_acquire'),
        operation('computer_screenshot'),
        shell('printenv CADRE_AGENT'),
        ({ latest }) => {
          [token] = /[0-9a-f]{48}/.exec(latest);
          return call(WHERE[vendor], {});
        },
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
      assert.match(script.seen.at(-1).latest, new RegExp(`project/tools.*${secret}`));
      const commandLines = execFileSync('ps', ['axww'], { encoding: 'utf8', maxBuffer: 2 ** 28 });
      assert.deepEqual([commandLines.includes(token), commandLines.includes(secret)], [false, false]);
      assert.ok(sent.includes(PNG), 'The model got no image.');
      assert.deepEqual(model.problems, []);

      await closeHosts();
      const kept = fs.readdirSync(workspace.home, { recursive: true }).filter((file) => /mcp[^/]*\.json$/.test(file));
      assert.deepEqual(kept, []);
    });
  }
});
