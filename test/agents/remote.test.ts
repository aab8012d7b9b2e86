import assert from 'node:assert/strict';
import { withCluster } from '../support/cluster';
import { runTeam, task } from '../support/teams';
import { createSandbox } from './sandbox';
import { cadre, say, ScriptedModel, shell } from './scripted-model';

describe('a real agent on a runner in a network of its own', function () {
  this.timeout(300_000);
  const shared = withCluster();
  let model: ScriptedModel;
  before(async () => (model = await ScriptedModel.start()));
  after(() => model.stop());

  for (const name of ['claude', 'codex', 'gemini', 'opencode']) {
    it(`${name} works in the sandbox there, mends a failed test in the same conversation, and lands`, async () => {
      const { cluster } = shared;
      const verify = '! [ -e broken ] || { echo "broken is" there; false; }';
      const repository = cluster.repository(
        {},
        { permissions: {}, landing: { verify, verifyOn: 'remote', land: 'auto' } },
      );
      const { env } = createSandbox(model.url);
      const variables = { ...env, PATH: `${env.PATH}:/usr/sbin:/sbin` };
      await cluster.addRunner('far', { variables, ports: [Number(new URL(model.url).port)] });
      const { seen } = model.script(`You are ${name}.`, [
        shell('echo $CADRE_RUNNER > where; touch broken; ls ~/.cadre/config.yaml'),
        say('All is well.'),
        ({ latest }) => (latest.includes('broken is there') ? shell('rm broken') : say('I got no evidence.')),
        cadre('finish_task', { status: 'done', commit_message: 'Say where it ran' }),
        say('Mended.'),
      ]);
      const team = {
        runOn: 'remote',
        agents: [{ name, backend: name, systemPrompt: `You are ${name}.` }],
        tasks: [task('where', name, { maxRetries: 1, retryDelayMs: 0 })],
      };
      const { result, stderr } = await runTeam(repository, team);

      assert.deepEqual(model.problems, []);
      assert.deepEqual([result.tasks[0].attempts, result.tasks[0].landing], [2, 'landed'], stderr);
      assert.deepEqual([repository.read('where'), repository.history()[0]], ['far\n', 'Say where it ran']);
      assert.match(seen[1].latest, /No such file/);
      assert.match(seen.at(-1).conversation, /All is well\./);
      assert.ok(result.tokenUsage.input_tokens > 0);
      assert.deepEqual(cluster.refs(), []);
    });
  }
});
