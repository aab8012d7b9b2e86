import assert from 'node:assert/strict';
import path from 'node:path';
import { endCommands } from '../support/cli';
import { createRepository, numbered } from '../support/repository';
import { runTeam, task } from '../support/teams';
import { createSandbox } from './sandbox';
import { edit, say, ScriptedModel, shell, write } from './scripted-model';

const AGENTS = ['claude', 'codex', 'gemini', 'opencode'];

describe('real agents in worktrees', function () {
  this.timeout(300_000);
  let model: ScriptedModel;
  before(async () => (model = await ScriptedModel.start()));
  after(() => Promise.all([endCommands(), model.stop()]));

  it('each edit one file side by side, mend what fails verify, and land', async () => {
    const repository = createRepository({ 'list.txt': numbered(40).replace(/^\d/gm, 'line $&') });
    const scripts = AGENTS.map((name, at) => {
      const line = `line ${at * 10 + 4}`;
      let worktree = '';
      return model.script(`You are ${name}.`, [
        shell('echo "in $PWD on $PORT."'),
        ({ latest }) => {
          worktree = /in (\/\S+) on \d{5}\./.exec(latest)[1];
          return edit(
            path.join(worktree, 'list.txt'),
            `line ${at * 10 + 3}\n${line}`,
            `line ${at * 10 + 3}\n${line} by ${name}`,
          );
        },
        () => write(path.join(worktree, 'broken'), 'Yes.\n'),
        say('All is well.'),
        ({ latest }) => (latest.includes('broken is there') ? shell('rm broken') : say('I got no evidence.')),
        say('Mended.'),
      ]);
    });
    const team = {
      ...{ isolation: 'worktree', land: 'auto', verify: '! [ -e broken ] || { echo "broken is" there; false; }' },
      agents: AGENTS.map((name) => ({ name, backend: name, systemPrompt: `You are ${name}.` })),
      tasks: AGENTS.map((name) => task(name, name, { maxRetries: 1, retryDelayMs: 0 })),
    };
    const env = { ...createSandbox(model.url).env, CADRE_HOME: repository.home };
    const { result, stderr } = await runTeam({ ...repository, env }, team);
    assert.deepEqual(model.problems, []);
    assert.deepEqual(
      result.tasks.map(({ attempts, landing }) => [attempts, landing]),
      AGENTS.map(() => [2, 'landed']),
      stderr,
    );
    assert.deepEqual(
      repository.read('list.txt').match(/by \w+/g),
      AGENTS.map((name) => `by ${name}`),
    );
    assert.deepEqual([repository.lines('ls-files'), repository.worktrees()], [['README.md', 'list.txt'], []]);
    for (const { seen } of scripts) assert.match(seen.at(-1).conversation, /All is well\./);
  });
});
