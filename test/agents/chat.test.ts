import assert from 'node:assert/strict';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import type { IncomingMessage } from 'node:http';
import { closeHosts, host } from '../support/host';
import { PNG } from '../support/images';
import { until } from '../support/until';
import { createWorkspace } from '../support/workspace';
import { createSandbox } from './sandbox';
import { say, ScriptedModel, shell } from './scripted-model';

describe('the chat with Claude Code', function () {
  this.timeout(180_000);
  let model: ScriptedModel;
  /** Requests as they came, since the scripted model hands on only their text. */
  const sent: string[] = [];
  const tap = ({ request }: { request: IncomingMessage }) => {
    const index = sent.push('') - 1;
    queueMicrotask(() => request.on('data', (chunk) => (sent[index] += String(chunk))));
  };
  before(async () => {
    model = await ScriptedModel.start();
    subscribe('http.server.request.start', tap);
  });
  after(() => Promise.all([unsubscribe('http.server.request.start', tap), closeHosts(), model.stop()]));

  it('takes a model before the first message, no mode that does not ask, an image, an interruption and a slash command', async () => {
    const workspace = createWorkspace({ agent: { default: 'claude' }, permissions: { default: 'auto-approve' } });
    const env = { ...createSandbox(model.url).env, CADRE_HOME: workspace.home };
    const cadre = await host(workspace, { environment: async () => env });
    const { commands, modes, models } = await cadre.call('list_choices', { name: 'ea' });
    assert.ok(commands.some(({ name }) => name === 'context'));
    assert.deepEqual(
      modes.map(({ id }) => id),
      ['default', 'plan'],
    );
    await assert.rejects(cadre.call('set_mode', { name: 'ea', mode: 'acceptEdits' }), /It has: default, plan/);
    await cadre.call('set_model', { name: 'ea', model: models.find(({ id }) => id.includes('haiku')).id });

    const script = model.script('What is this?', [shell('touch began; sleep 6; sleep 600'), say('A red dot.')]);
    const attachments = [await cadre.call('store_image', { name: 'ea', data: PNG })];
    await cadre.call('send_input', { name: 'ea', text: 'What is this?', attachments });
    await until('the command to run', () => workspace.has('began'), 120_000);
    assert.match(script.seen[0].model, /haiku/);
    assert.ok(sent.some((body) => body.includes('"media_type":"image/png"')));

    const { id } = await cadre.say('Just tell me.');
    await cadre.call('deliver_now', { name: 'ea', id });
    assert.equal((await cadre.settle()).output, 'A red dot.');
    assert.match(script.seen[1].latest, /Just tell me\./);

    assert.match((await cadre.ask('/context')).output, /Context Usage/i);
    assert.equal(script.seen.length, 2);
    assert.deepEqual(model.problems, []);
  });
});
