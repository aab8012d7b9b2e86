import assert from 'node:assert/strict';
import { cadre as command, endCommands, start } from '../support/cli';
import { filesOn } from '../support/goals';
import { allGone, descendantsOf } from '../support/processes';
import { createRepository } from '../support/repository';
import { until } from '../support/until';
import { createSandbox } from './sandbox';
import { cadre, say, ScriptedModel, shell, waitFor, type Seen, type Step } from './scripted-model';

const FILES = {
  'package.json': '{ "scripts": { "test": "node --test" } }',
  'mean.js': 'module.exports = () => 2;\n',
  'mean.test.js': "require('assert').equal(require('./mean')([1, 3]), 2);\n",
};

const answer = (value: object) => say(`\`\`\`json\n${JSON.stringify(value)}\n\`\`\``);
const writeMean = (body: string) => shell(`echo 'module.exports = (all) => ${body};' > mean.js`);
const MEAN = 'all.reduce((a, b) => a + b) / all.length';

describe('a second opinion from real agents, in their sandboxes', function () {
  this.timeout(600_000);
  let model: ScriptedModel;
  beforeEach(async () => (model = await ScriptedModel.start()));
  afterEach(() => Promise.all([endCommands(), model.stop()]));

  function project(landing: object) {
    const settings = { agent: { default: 'claude' }, permissions: {}, landing: { verify: 'npm test', ...landing } };
    const repository = createRepository(FILES, settings);
    return { ...repository, env: { ...createSandbox(model.url).env, CADRE_HOME: repository.home } };
  }

  /** Runs `cadre ask` until the model reaches `hang`, kills it there, and gives the result of `cadre resume`. */
  function killedOnce(place: ReturnType<typeof project>) {
    let isReached = false;
    const hang: Step = () => ((isReached = true), new Promise(() => undefined));
    async function ask(...args: string[]) {
      const { child, output } = start(place, 'ask', ...args);
      await until(
        'the moment to kill it',
        () => (assert.equal(child.exitCode, null, output.stderr), isReached),
        400_000,
      );
      const started = descendantsOf(child.pid).map(({ pid }) => pid);
      child.kill('SIGKILL');
      await allGone(started);
      const { stdout, stderr } = await command(place, 'resume', '--json');
      const result = JSON.parse(stdout);
      assert.deepEqual([model.problems, result.success, result.goal.status], [[], true, 'ready'], stderr);
      return result;
    }
    return { hang, ask };
  }

  it("has Codex send Claude Code's change back once and approve the repair, across a kill", async () => {
    const place = project({ reviewer: 'codex' });
    const { hang, ask } = killedOnce(place);
    model.script('Make the mean real.', [
      cadre('spawn_agent', { name: 'coder', task: 'Compute the mean.' }),
      waitFor(['[Report from coder]']),
      say('Done.'),
    ]);
    const author = model.script('Compute the mean.', [
      writeMean(MEAN),
      say('It computes it.'),
      writeMean(`(all.length ? ${MEAN} : NaN)`),
      say('An empty list gives NaN now.'),
    ]);
    const tryEmpty = `node -p "require('./mean')([])"`;
    const comments = [{ path: 'mean.js', line: 1, text: 'An empty list throws.' }];
    const reviewer = model.script('You are the reviewer', [
      () =>
        shell(
          `${tryEmpty}; echo spoilt > ${
            place
              .worktrees()
              .find((line) => line.includes('coder'))
              .split(' ')[0]
          }/mean.js`,
        ),
      answer({ verdict: 'request_changes', summary: 'One case is missing.', comments }),
      hang,
      shell(tryEmpty),
      answer({ verdict: 'approve', summary: 'That mends it.' }),
    ]);

    const { goal, changes } = await ask('Make the mean real.');
    assert.deepEqual([author.seen[0].vendor, reviewer.seen[0].vendor], ['claude', 'codex']);
    assert.match(reviewer.seen[0].conversation, /Compute the mean\.[^]*npm test[^]*\+module\.exports = \(all\)/);
    assert.match(reviewer.seen[1].latest, /Reduce of empty array[^]*(Read-only file system|No such file)/);
    assert.match(author.seen[2].latest, /mean\.js:1: An empty list throws\./);
    assert.match(reviewer.seen.at(-1).conversation, /An empty list throws\.[^]*An empty list gives NaN now\./);
    assert.doesNotMatch(reviewer.seen.at(-1).conversation, /Reduce of empty array/);
    assert.deepEqual([changes[0].review.verdict, changes[0].review.round, author.seen.length], ['approved', 2, 4]);
    assert.equal((await command(place, 'land', goal.id)).code, 0);
    assert.match(place.read('mean.js'), /NaN/);
  });

  it('lands exactly one of three attempts, of which one fails, across a kill while they are judged', async () => {
    const place = project({ maxRetries: 0 });
    const { hang, ask } = killedOnce(place);
    model.script('Make the mean real.', [
      cadre('spawn_agent', { name: 'mean', task: 'Compute the mean.' }),
      waitFor(['[Report from mean-']),
      say('Done.'),
    ]);
    const bodies = { claude: '(all[0] + all[1]) / 2', codex: MEAN, gemini: 'all[0]' };
    const begun = new Set<string>();
    const attempt = ({ vendor }: Seen): Step =>
      begun.has(vendor) ? say('Computed.') : (begun.add(vendor), writeMean(bodies[vendor]));
    model.script('Compute the mean.', Array<Step>(6).fill(attempt));
    const labelOfMean = ({ conversation }: Seen) =>
      conversation.split('## Attempt ').find((part) => part.includes('reduce'))[0];
    const judge = model.script('You are the judge', [
      hang,
      (seen) => answer({ winner: labelOfMean(seen), reasons: 'It takes any number of values.' }),
    ]);

    const { changes } = await ask('--best-of', 'claude,codex,gemini', '--judge', 'opencode', 'Make the mean real.');
    const shown = /Choose the best[^]*/.exec(judge.seen.at(-1).conversation)[0];
    assert.doesNotMatch(shown, /claude|codex|gemini|mean-\d/i);
    assert.deepEqual(
      changes.map(({ status }) => status),
      ['discarded', 'pending', 'discarded'],
    );
    assert.match(changes[0].choice.entries[2].shortfall, /It fails/);
    assert.equal((await command(place, 'land', '--all')).code, 0);
    assert.deepEqual([place.history().length, filesOn(place, 'main').length], [2, 4]);
    assert.match(place.read('mean.js'), /reduce/);
    assert.match(place.git('show', `${changes[0].branch}:mean.js`), /all\[1\]/);
  });
});
