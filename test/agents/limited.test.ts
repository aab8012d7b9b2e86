import assert from 'node:assert/strict';
import { endCommands } from '../support/cli';
import { createRepository } from '../support/repository';
import { runTeam, task } from '../support/teams';
import { createSandbox } from './sandbox';
import { httpError, say, ScriptedModel, shell } from './scripted-model';

describe('a real agent whose model is rate limited', function () {
  this.timeout(180_000);
  let model: ScriptedModel;
  before(async () => (model = await ScriptedModel.start()));
  after(() => Promise.all([endCommands(), model.stop()]));

  // Gemini and OpenCode retry by themselves for minutes first.
  for (const [limited, fallback] of [
    ['codex', 'claude'],
    ['claude', 'codex'],
  ]) {
    it(`hands over from ${limited} to ${fallback}, which finishes in the same worktree`, async () => {
      const repository = createRepository();
      const refusal = httpError(429, 'Rate limit reached. Try again in 2 hours.');
      const script = model.script(`You stand for ${limited}.`, [
        shell('echo half > half'),
        function untilHandedOver({ vendor, latest }) {
          if (vendor === limited) return [refusal, untilHandedOver];
          return [shell(latest.includes('You take over') ? 'cat half > whole' : 'false'), say('Finished.')];
        },
      ]);
      const team = {
        ...{ isolation: 'worktree', land: 'auto' },
        agents: [{ name: 'coder', backend: limited, fallback, systemPrompt: `You stand for ${limited}.` }],
        tasks: [task('t', 'coder')],
      };
      const env = { ...createSandbox(model.url).env, CADRE_HOME: repository.home, CLAUDE_CODE_MAX_RETRIES: '0' };
      const { by, stderr } = await runTeam({ ...repository, env }, team);
      assert.deepEqual([by.t.attempts, by.t.landing, script.seen.at(-1).vendor], [1, 'landed', fallback], stderr);
      assert.equal(repository.read('whole'), 'half\n');
    });
  }
});
