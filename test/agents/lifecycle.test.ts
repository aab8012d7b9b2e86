import assert from 'node:assert/strict';
import { closeHosts } from '../support/host';
import { hostRepository } from '../support/landing';
import { createRepository } from '../support/repository';
import { createSandbox } from './sandbox';
import { cadre as tool, say, ScriptedModel, shell } from './scripted-model';
import { VENDORS } from './vendor-tools';

describe("a real agent's attempt", function () {
  this.timeout(300_000);
  let model: ScriptedModel;
  beforeEach(async () => (model = await ScriptedModel.start()));
  afterEach(() => Promise.all([closeHosts(), model.stop()]));

  async function start() {
    const repository = createRepository({}, { landing: { land: 'auto', verify: 'true' } });
    const env = { ...createSandbox(model.url).env, CADRE_HOME: repository.home };
    return { repository, cadre: await hostRepository(repository, { environment: async () => env }) };
  }

  for (const vendor of VENDORS) {
    it(`lands nothing while ${vendor} is blocked, and lands with its message once it has the answer`, async () => {
      const { repository, cadre } = await start();
      const script = model.script('Write the note.', [
        shell('echo half > note.txt'),
        tool('finish_task', { status: 'blocked' }),
        say('Which word?'),
      ]);
      await cadre.call('spawn_agent', { name: 'w', task: 'Write the note.', backend: vendor });
      await cadre.settle();
      assert.match(repository.prompts('ea').at(-1), /It is blocked.*Which word\?/s);
      assert.equal(repository.has('note.txt'), false);

      const done = tool('finish_task', { status: 'done', commit_message: 'docs: add a note' });
      script.add(shell('echo whole >> note.txt'), done, say('Written.'));
      await cadre.ask('The word is whole.', 'w');
      assert.deepEqual([repository.history()[0], repository.read('note.txt')], ['docs: add a note', 'half\nwhole\n']);
    });

    it(`fails its run once ${vendor} has spent the budget`, async () => {
      const { cadre } = await start();
      const script = model.script('Keep going.', [
        ...Array.from({ length: 4 }, (_, n) => shell(`echo ${n} >> n.txt`)),
        say('Done.'),
      ]);
      const team = {
        isolation: 'worktree',
        maxTokenBudget: 1,
        agents: [{ name: 'w', backend: vendor }],
        tasks: [{ id: 't', description: 'Keep going.' }],
      };
      const result = await (await cadre.run(team)).ended();
      assert.deepEqual([result.success, result.budgetExceeded], [false, true]);
      // OpenCode says what it has spent only when its turn is over.
      if (vendor !== 'opencode') assert.ok(script.seen.length <= 3 && result.tasks[0].budgetExceeded);
    });
  }
});
