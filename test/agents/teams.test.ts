import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { Cadre } from '../../src/index';
import { calls, says, startModel } from '../support/builtin-model';
import { cadre, endCommands } from '../support/cli';
import { scratchDir } from '../support/scratch';
import { task } from '../support/teams';
import { createSandbox, writeFiles } from './sandbox';
import { cadre as tool, say, ScriptedModel, TOKENS, write } from './scripted-model';

describe('a team with real agents', function () {
  this.timeout(180_000);
  let model: ScriptedModel;
  let builtinModel: Awaited<ReturnType<typeof startModel>>;
  before(async () => ([model, builtinModel] = await Promise.all([ScriptedModel.start(), startModel()])));
  after(() => Promise.all([endCommands(), model.stop(), builtinModel.stop()]));

  it('has a built-in planner and reviewer around a Claude Code coder', async () => {
    const folder = scratchDir();
    const team = {
      defaultModel: { provider: 'openai-compatible', id: 'tiny', baseURL: `${builtinModel.url}/v1` },
      agents: [
        { name: 'planner', systemPrompt: 'You plan.' },
        { name: 'coder', backend: 'claude', systemPrompt: 'You are the coder.', permission: 'auto-approve' },
        { name: 'reviewer', plugins: ['code'], permission: 'auto-approve' },
      ],
      tasks: [
        task('plan', 'planner'),
        task('code', 'coder', { dependsOn: 'plan' }),
        task('review', 'reviewer', { dependsOn: 'code' }),
      ],
    };
    writeFiles(folder, { 'team.json': JSON.stringify(team) });
    builtinModel.script(
      calls('memory_set', { key: 'answer', value: '42' }),
      says('Print the answer from the shared memory.'),
      calls('execute_bash', { command: 'node answer.js' }),
      says('It prints the answer.'),
    );
    const coder = model.script('You are the coder.', [
      tool('memory_get', { key: 'answer' }),
      ({ latest }) =>
        write(path.join(folder, 'answer.js'), `console.log('got', ${/"value":"(\d+)"/.exec(latest)[1]});\n`),
      say('I wrote answer.js.'),
    ]);

    const { code, stdout, stderr } = await cadre(
      { folder, env: createSandbox(model.url).env },
      'run',
      'team.json',
      '--json',
    );
    assert.equal(code, 0, stderr);
    const { output, tasks } = JSON.parse(stdout);
    assert.equal(output, 'It prints the answer.');
    assert.match(coder.seen[0].conversation, /Print the answer from the shared memory/);
    assert.match(builtinModel.last(), /I wrote answer.js.*got 42/s);
    assert.deepEqual(
      tasks.map(({ tokenUsage }) => tokenUsage.input_tokens),
      [2, 3, 2].map((requests) => requests * TOKENS.input),
    );
    assert.deepEqual(
      tasks.map(({ toolCalls }) => toolCalls.length),
      [1, 2, 1],
    );
    assert.deepEqual(fs.readdirSync(folder).sort(), ['answer.js', 'team.json']);
  });

  it("takes the library's default model and provider", async () => {
    const variables = { ANTHROPIC_BASE_URL: `${builtinModel.url}/v1`, ANTHROPIC_API_KEY: 'dummy' };
    Object.assign(process.env, variables);
    try {
      builtinModel.script(says('Hello.'));
      const library = new Cadre({ cwd: scratchDir(), defaultProvider: 'anthropic', defaultModel: 'small-one' });
      assert.equal((await library.runAgent({ systemPrompt: 'Be brief.' }, 'Hi')).output, 'Hello.');
      assert.deepEqual(
        [builtinModel.requests.at(-1).url, JSON.parse(builtinModel.last()).model],
        ['/v1/messages', 'small-one'],
      );
    } finally {
      for (const name of Object.keys(variables)) Reflect.deleteProperty(process.env, name);
    }
  });
});
