import assert from 'node:assert/strict';
import { calls, says, startModel } from '../support/builtin-model';
import { cadre as command, endCommands } from '../support/cli';
import { closeHosts, host } from '../support/host';
import { closeAll, closeLater } from '../support/plugin-rig';
import { task, writeTeam } from '../support/teams';
import { until } from '../support/until';
import { createWorkspace } from '../support/workspace';

function steerable() {
  const workspace = createWorkspace();
  workspace.enable('steerable');
  workspace.script({ Dig: [{ waitFor: 'end' }, { say: 'Dug.' }] });
  const steered = (name: string) => workspace.log(name).flatMap((event) => event.steered ?? []);
  return { workspace, steered };
}

describe('steering', () => {
  afterEach(() => Promise.all([endCommands(), closeHosts().then(closeAll)]));

  it('joins the turn of an agent that can be steered, in its order, and is read once', async () => {
    const { workspace, steered } = steerable();
    const cadre = await host(workspace);
    await cadre.say('Dig.');
    await workspace.waiting('ea', 'end');
    await cadre.say('Not there.');
    assert.equal((await command(workspace, 'send', 'ea', 'Here.', '--steer')).code, 0);
    assert.match(steered('ea').join('|'), /^[^|]*Not there\.[^|]*Here\.$/);
    workspace.signal('end');
    const { output, undelivered } = await cadre.settle();
    assert.deepEqual([output, undelivered, workspace.prompts('ea')], ['Dug.', [], ['Dig.']]);
    assert.deepEqual(
      (await cadre.chat('ea')).map(({ text }) => text),
      ['Dig.', 'Not there.', 'Here.', 'Dug.'],
    );
  });

  it('is delivered again if that turn is cut off', async () => {
    const { workspace } = steerable();
    const first = await host(workspace);
    await first.say('Dig.');
    await workspace.waiting('ea', 'end');
    assert.equal((await first.call('steer_agent', { name: 'ea', id: (await first.say('Here.')).id })).steered, true);
    await first.close();
    workspace.signal('end');
    const second = await host(workspace);
    await second.call('resume_agent', { name: 'ea' });
    await second.settle();
    assert.match(workspace.prompts('ea')[1], /Dig\..*Repeated.*Here\./s);
  });

  it('reaches a member of a team without ending its task', async () => {
    const { workspace, steered } = steerable();
    const cadre = await host(workspace);
    const file = writeTeam(workspace, {
      agents: [{ name: 'digger', backend: 'scripted', systemPrompt: 'You are the worker "digger".' }],
      tasks: [task('dig', 'digger', { description: 'Dig.' })],
    });
    const { run_id } = await cadre.call('run_team', { file });
    await workspace.waiting('digger', 'end');
    await cadre.call('steer_agent', { name: 'digger', id: (await cadre.say('Here.', 'digger')).id });
    workspace.signal('end');
    assert.equal((await cadre.call('await_run', { run_id })).success, true);
    assert.deepEqual([steered('digger'), workspace.prompts('digger').length], [['Here.'], 1]);
  });

  it('leaves a slash command for a turn of its own, and any mail for an agent that cannot be steered', async () => {
    const { workspace, steered } = steerable();
    const plain = createWorkspace();
    plain.script({ Dig: [{ waitFor: 'end' }] });
    for (const [place, text] of [
      [workspace, '/compact'],
      [plain, 'Here.'],
    ] as const) {
      const cadre = await host(place);
      await cadre.say('Dig.');
      await place.waiting('ea', 'end');
      const { id } = await cadre.say(text);
      assert.deepEqual(await cadre.call('steer_agent', { name: 'ea', id }), { steered: false, waits: true });
      place.signal('end');
      await cadre.settle();
      assert.deepEqual(place.prompts('ea'), ['Dig.', text]);
    }
    assert.deepEqual(steered('ea'), []);
  });

  it('keeps mail that the agent may not have read when its turn is stopped', async () => {
    const { workspace } = steerable();
    const cadre = await host(workspace);
    await cadre.say('Dig.');
    await workspace.waiting('ea', 'end');
    await cadre.call('steer_agent', { name: 'ea', id: (await cadre.say('Here.')).id });
    await cadre.call('stop_agent', { name: 'ea' });
    assert.equal((await cadre.settle()).undelivered.length, 1);
    await cadre.ask('Go on.');
    assert.match(workspace.prompts('ea')[1], /^(?!.*Dig).*Here\..*Go on\./s);
  });

  it("is in the built-in agent's next request, also if it came during the last reply", async () => {
    const model = await startModel();
    closeLater(() => model.stop());
    const workspace = createWorkspace({
      agent: { default: 'builtin' },
      builtin: { model: { provider: 'openai-compatible', id: 'tiny', baseURL: `${model.url}/v1` }, plugins: [] },
    });
    const cadre = await host(workspace);
    let held;
    model.script(calls('list_agents', {}), (response) => void (held = response), says('Changed.'));
    await cadre.say('Dig.');
    await until('the second request', () => held);
    assert.equal((await cadre.call('steer_agent', { name: 'ea', id: (await cadre.say('Here.')).id })).steered, true);
    held.end(`data: ${JSON.stringify({ choices: [{ delta: { content: 'Dug.' }, finish_reason: 'stop' }] })}\n\n`);
    assert.deepEqual([(await cadre.settle()).output, model.requests.length], ['Changed.', 3]);
    assert.deepEqual(
      JSON.parse(model.last())
        .messages.slice(-2)
        .map(({ content }) => content),
      ['Dug.', 'Here.'],
    );
  });
});

describe("an agent's other options", () => {
  afterEach(closeHosts);

  it('are listed, checked and set, and hold after a restart and on a new thread', async () => {
    const workspace = createWorkspace();
    workspace.enable('with-options');
    const first = await host(workspace);
    await first.ask('Hello');
    const values = async (cadre) =>
      (await cadre.call('list_choices', { name: 'ea' })).options.map(({ id, value }) => [id, value]);
    assert.deepEqual(await values(first), [
      ['effort', 'low'],
      ['fast', false],
    ]);
    const set = (option: string, value) => first.call('set_option', { name: 'ea', option, value });
    await assert.rejects(set('model', 'quick'), /no option "model". It has: effort, fast/);
    await assert.rejects(set('effort', 'max'), /It has: low, high/);
    await assert.rejects(set('fast', 'yes'), /true or false/);
    await set('effort', 'high');
    await set('fast', true);
    await first.close();

    const second = await host(workspace);
    await second.ask('Hello again');
    assert.deepEqual(await values(second), [
      ['effort', 'high'],
      ['fast', true],
    ]);
    await second.call('send_on_thread', { name: 'ea', thread: 'new', text: 'Hello' });
    await second.settle();
    assert.equal(workspace.log().filter((event) => event.fast === true).length, 3);
  });
});
