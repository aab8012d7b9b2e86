import assert from 'node:assert/strict';
import { closeHosts, host } from '../support/host';
import { until } from '../support/until';
import { createWorkspace } from '../support/workspace';
import { createSandbox } from './sandbox';
import { call, say, ScriptedModel, shell } from './scripted-model';

describe('what the real agents offer beyond prompts', function () {
  this.timeout(240_000);
  let model: ScriptedModel;
  beforeEach(async () => (model = await ScriptedModel.start()));
  afterEach(() => closeHosts().then(() => model.stop()));

  async function start(backend: string) {
    const workspace = createWorkspace({ agent: { default: backend }, permissions: { default: 'auto-approve' } });
    const env = { ...createSandbox(model.url).env, CADRE_HOME: workspace.home };
    const cadre = await host(workspace, { environment: async () => env });
    const question = () => until('the question', () => [...cadre.mirror.requests.values()][0], 120_000);
    return { workspace, cadre, question };
  }
  const options = [
    { label: 'PostgreSQL', description: 'A server' },
    { label: 'SQLite', description: 'One file' },
  ];

  it("puts Claude Code's question in the inbox, and gives its model the answer", async () => {
    const { cadre, question } = await start('claude');
    const questions = [{ question: 'Which database?', header: 'Database', multiSelect: false, options }];
    const script = model.script('Plan it', [call('AskUserQuestion', { questions }), say('Planned.')]);
    await cadre.say('Plan it');
    const { id, title, action } = await question();
    assert.deepEqual([title, action.fields.map(({ kind }) => kind)], ['Which database?', ['choice', 'text']]);
    await cadre.call('answer_request', { id, answer: 'once', answers: { [action.fields[0].name]: 'SQLite' } });
    assert.equal((await cadre.settle()).output, 'Planned.');
    assert.match(script.seen[1].latest, /Which database\?.*SQLite/s);
  });

  it('does so for Codex, once its option for planning is set', async () => {
    const { cadre, question } = await start('codex');
    await cadre.call('set_option', { name: 'ea', option: 'collaboration_mode', value: 'plan' });
    const questions = [{ id: 'database', question: 'Which database?', header: 'Database', options }];
    const script = model.script('Plan it', [call('request_user_input', { questions }), say('Planned.')]);
    await cadre.say('Plan it');
    await cadre.call('answer_request', { id: (await question()).id, answer: 'once', answers: { database: 'SQLite' } });
    assert.equal((await cadre.settle()).output, 'Planned.');
    assert.match(script.seen[1].latest, /"database".*SQLite/s);
  });

  for (const backend of ['claude', 'codex']) {
    it(`steers ${backend} within its turn`, async () => {
      const { workspace, cadre } = await start(backend);
      const script = model.script('Dig', [shell('touch began; until [ -e go ]; do sleep 0.2; done'), say('Dug.')]);
      await cadre.say('Dig');
      await until('the command to run', () => workspace.has('began'), 120_000);
      const { id } = await cadre.say('Over here.');
      assert.deepEqual(await cadre.call('steer_agent', { name: 'ea', id }), { steered: true, waits: false });
      workspace.write('go', '');
      assert.deepEqual([(await cadre.settle()).output, script.seen.length], ['Dug.', 2]);
      assert.match(script.seen[1].conversation, /Over here\./);
    });
  }

  it("sets Claude Code's effort, and is still asked before a command", async () => {
    const { workspace, cadre, question } = await start('claude');
    workspace.configure({ agent: { default: 'claude' }, permissions: { default: 'ask' } });
    model.script('Work', [say('Ready.'), shell('touch made'), say('Done.')]);
    await cadre.ask('Work');
    const listed = async () => (await cadre.call('list_choices', { name: 'ea' })).options;
    const { id, choices } = (await listed()).find((option) => option.id === 'effort');
    await cadre.call('set_option', { name: 'ea', option: id, value: choices.at(-1).id });
    assert.equal((await listed()).find((option) => option.id === id).value, choices.at(-1).id);
    await cadre.say('Go on');
    assert.equal((await question()).action.command, 'touch made');
  });
});
