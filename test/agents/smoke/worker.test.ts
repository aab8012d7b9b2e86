import assert from 'node:assert/strict';
import path from 'node:path';
import { closeHosts, host } from '../../support/host';
import { until } from '../../support/until';
import { createWorkspace } from '../../support/workspace';
import { createSandbox } from '../sandbox';
import { cadre as tool, say, ScriptedModel, shell, write } from '../scripted-model';
import { VENDORS } from '../vendor-tools';

const START_TIMEOUT_MS = 120_000;

describe('a real agent as a worker', function () {
  this.timeout(180_000);
  let model: ScriptedModel;
  beforeEach(async () => (model = await ScriptedModel.start()));
  afterEach(() => Promise.all([closeHosts(), model.stop()]));

  for (const vendor of VENDORS) {
    it(`${vendor} writes a file and runs a command once each is allowed, calls a Cadre tool, and reports`, async () => {
      const workspace = createWorkspace();
      const env = { ...createSandbox(model.url).env, CADRE_HOME: workspace.home };
      const cadre = await host(workspace, { environment: async () => env });
      const script = model.script('Work out the number.', [
        write(path.join(workspace.folder, 'number.sh'), 'echo number $((6 * 7)) | tee number.txt\n'),
        shell('sh number.sh'),
        ({ latest }) => tool('memory_set', { key: 'number', value: /number (\d+)/.exec(latest)[1] }),
        say('The number is in the shared memory.'),
      ]);
      await cadre.call('spawn_agent', { name: 'counter', task: 'Work out the number.', backend: vendor });

      for (const [kind, outcome] of [
        ['edit', 'number.sh'],
        ['command', 'number.txt'],
      ]) {
        const asked = () => [...cadre.mirror.requests.values()].find(({ action }) => action.kind === kind);
        const { id } = await until(`the request for the ${kind}`, asked, START_TIMEOUT_MS);
        assert.equal(workspace.has(outcome), false);
        await cadre.call('answer_request', { id, answer: 'once' });
      }

      await cadre.settle();
      assert.deepEqual(model.problems, []);
      assert.equal(script.seen[0].vendor, vendor);
      assert.equal(workspace.read('number.txt'), 'number 42\n');
      assert.equal((await cadre.call('memory_list', {})).entries[0]?.value, '42');
      assert.match(workspace.prompts('ea').at(-1), /^\[Report from counter\]\nThe number is in the shared memory\./);
    });
  }
});
