import assert from 'node:assert/strict';
import { faultOf } from '../support/acp-host';
import { unrulyAgents, type Unruly } from '../support/acp-unruly';
import { TestClock } from '../support/clock';
import { isRunning } from '../support/processes';
import { until } from '../support/until';

const capabilities = { loadSession: true };
const resume = { id: 'unruly', contextUsed: 0 };
const authRequired = { error: { code: -32000, message: 'Authentication required' } };
const authMethods = [
  { id: 'browser', name: 'Browser' },
  { id: 'tty', name: 'Terminal', type: 'terminal', args: ['login'], env: { LOGIN_NAME: 'Ada' } },
  { id: 'broken', name: 'Broken', type: 'terminal', args: ['login', '4'] },
];
const modes = { currentModeId: 'wild', availableModes: ['wild', 'ask', 'plan'].map((id) => ({ id, name: id })) };
const select = (category: string, values: string[]) => ({
  type: 'select',
  id: `${category}-id`,
  name: category,
  category,
  currentValue: values[0],
  options: [{ group: 'all', name: 'All', options: values.map((value) => ({ value, name: value })) }],
});
const allEnded = (agent: Unruly) => agent.children.length > 0 && agent.children.every(({ pid }) => !isRunning(pid));
const modesReported = (agent: Unruly) => agent.of('current_mode_update').map((update) => update.currentModeId);
const briefed = (agent: Unruly) =>
  agent.sent('session/prompt').map((sent) => JSON.stringify(sent).includes('Be brief'));

describe('opening a conversation with an ACP agent', () => {
  const unruly = unrulyAgents();

  it('ends an agent that hangs in initialize', async () => {
    const agent = unruly({ on: { initialize: [{ hang: true }] } }, { timeouts: { answerMs: 100 } });
    const fault = await faultOf(agent.open());
    assert.deepEqual(fault, { kind: 'crashed', message: 'Unruly did not answer "initialize" within 0.1 s.' });
    assert.ok(allEnded(agent));
  });

  it('can be aborted, but the signal means nothing once it is open', async () => {
    const hung = unruly({ on: { 'session/new': [{ hang: true }] } });
    const first = new AbortController();
    const opening = faultOf(hung.open({ signal: first.signal }));
    await until('the request', () => hung.sent('session/new').length);
    first.abort();
    await opening;
    assert.ok(allEnded(hung));

    const agent = unruly();
    const second = new AbortController();
    await agent.open({ signal: second.signal });
    second.abort();
    assert.equal((await agent.turn([])).stopReason, 'end_turn');
  });

  it('refuses another version of the protocol', async () => {
    assert.match((await faultOf(unruly({ protocolVersion: 2 }).open())).message, /speaks ACP version 2/);
  });

  it('loads an earlier one without repeating its history, and sets the mode again', async () => {
    const agent = unruly({ capabilities, session: { modes }, on: { 'session/load': [{ say: 'history' }] } });
    const conversation = await agent.open({ resume, mode: 'plan', systemPrompt: 'Be brief.' });
    await agent.turn([{ say: 'news' }]);
    assert.deepEqual([conversation.id, conversation.resumed, agent.said], ['unruly', true, 'news']);
    assert.deepEqual(agent.sent('session/set_mode'), [{ sessionId: 'unruly', modeId: 'plan' }]);
    assert.deepEqual(briefed(agent), [false]);
  });

  it('resumes rather than loads where it can', async () => {
    const agent = unruly({ capabilities: { ...capabilities, sessionCapabilities: { resume: {} } } });
    await agent.open({ resume });
    assert.deepEqual([agent.sent('session/resume').length, agent.sent('session/load').length], [1, 0]);
  });

  for (const [what, step] of Object.entries({
    fails: { error: { code: -32002, message: 'Gone' } },
    crashes: { exit: 1 },
  })) {
    it(`begins afresh when loading ${what}`, async () => {
      const agent = unruly({ capabilities, on: { 'session/load': [step] } });
      assert.equal((await agent.open({ resume, systemPrompt: 'Be brief.' })).resumed, false);
      await agent.turn([]);
      assert.deepEqual(briefed(agent), [true]);
      assert.equal(agent.children.filter(({ pid }) => isRunning(pid)).length, 1);
    });
  }

  it('has no id if the agent cannot load it', async () => {
    const { id, resumed } = await unruly().open({ resume });
    assert.deepEqual([id, resumed], [undefined, false]);
  });

  it('passes the system prompt natively where that is offered', async () => {
    const agent = unruly({ capabilities: { sessionCapabilities: { systemPrompt: {} } } });
    await agent.open({ systemPrompt: 'Be brief.' });
    await agent.turn([]);
    const systemPrompt = { mode: 'append', content: [{ type: 'text', text: 'Be brief.' }] };
    assert.deepEqual(agent.sent('session/new')[0]?.systemPrompt, systemPrompt);
    assert.deepEqual(briefed(agent), [false]);
  });

  it('otherwise leads the first prompt that gets through with it, even after a load', async () => {
    const agent = unruly({ capabilities });
    const first = await agent.open({ systemPrompt: 'Be brief.' });
    await faultOf(agent.turn([authRequired]));
    await first.dispose();
    await agent.open({ resume, systemPrompt: 'Be brief.' });
    await agent.turn([]);
    await agent.turn([]);
    assert.deepEqual(briefed(agent), [true, true, false]);
  });

  it('also leads a task with it that begins as a slash command would, but names none', async () => {
    const agent = unruly({ capabilities });
    const clock = new TestClock();
    const conversation = await agent.open({ systemPrompt: 'Be brief.', clock });
    const content = ['/health returns 500', '[]'].map((text) => ({ type: 'text', text }) as const);
    const turn = conversation.prompt(content, new AbortController().signal);
    await clock.advanceUntil('the prompt', () => agent.sent('session/prompt').length > 0);
    await turn;
    assert.deepEqual(briefed(agent), [true]);
  });

  it('sets the model and effort, also to a value that is accepted but not listed', async () => {
    const configOptions = [select('model', ['small', 'large']), select('thought_level', ['low', 'high'])];
    const agent = unruly({ session: { configOptions } });
    await agent.open({ model: 'alias', reasoningEffort: 'high' });
    const sent = agent.sent('session/set_config_option').map(({ configId, value }) => [configId, value]);
    assert.deepEqual(sent, [
      ['model-id', 'alias'],
      ['thought_level-id', 'high'],
    ]);
  });

  it('lists the models when the agent refuses one', async () => {
    const on = { 'session/set_config_option': [{ error: { code: -32602, message: 'Invalid params' } }] };
    const agent = unruly({ session: { configOptions: [select('model', ['small', 'large'])] }, on });
    assert.match((await faultOf(agent.open({ model: 'lrage' }))).message, /"lrage"\. Choose one of: small, large\./);
    assert.ok(allEnded(agent));
  });

  it('warns that a model is not used by an agent that offers no choice', async () => {
    const agent = unruly();
    await agent.open({ model: 'large' });
    assert.match(agent.of('notice')[0]?.title ?? '', /"large" is not used/);
  });

  describe('whose preset names the modes that ask', () => {
    const preset = { askingModes: ['ask', 'plan'] };
    const leave = { update: { sessionUpdate: 'current_mode_update', currentModeId: 'wild' } };

    it('offers and accepts no other', async () => {
      const agent = unruly({ session: { modes } }, { preset });
      const conversation = await agent.open({ mode: 'wild' });
      assert.deepEqual(
        conversation.modes.map(({ id }) => id),
        ['ask', 'plan'],
      );
      assert.deepEqual(modesReported(agent), ['ask']);
      assert.equal((await faultOf(conversation.setMode('wild'))).kind, 'failed');
    });

    it('puts the mode back when the agent leaves it', async () => {
      const agent = unruly({ session: { modes } }, { preset });
      await agent.open({ mode: 'plan' });
      await agent.turn([leave]);
      await until('the mode to be set again', () => agent.sent('session/set_mode').length === 2);
      assert.deepEqual(
        agent.sent('session/set_mode').map(({ modeId }) => modeId),
        ['plan', 'plan'],
      );
      assert.deepEqual(modesReported(agent), ['plan']);
    });

    it('ends an agent that will not go back', async () => {
      const on = { 'session/set_mode': [{ error: { code: -32603, message: 'No' } }] };
      const agent = unruly({ session: { modes: { ...modes, currentModeId: 'ask' } }, on }, { preset });
      assert.match((await faultOf(agent.turn([leave, { hang: true }]))).message, /would not leave the mode "wild"/);
    });

    it('does not start an agent that has no such mode', async () => {
      assert.match((await faultOf(unruly({}, { preset }).open())).message, /cannot set the mode of Unruly to "ask"/);
    });
  });
});

describe('signing in to an ACP agent', () => {
  const unruly = unrulyAgents();

  it('never happens unasked', async () => {
    const agent = unruly({ authMethods });
    await agent.turn([]);
    assert.deepEqual(agent.sent('authenticate'), []);
  });

  for (const method of ['session/new', 'session/load', 'session/prompt']) {
    it(`is offered when ${method} needs it`, async () => {
      const agent = unruly({ authMethods, capabilities, on: { [method]: [authRequired] } });
      const opening = agent.open(method === 'session/load' ? { resume } : {});
      const fault = await faultOf(opening.then(() => agent.turn([])));
      assert.ok(fault.kind === 'sign-in');
      assert.deepEqual(fault.methods.slice(0, 2), [
        { id: 'browser', name: 'Browser', inTerminal: false },
        { id: 'tty', name: 'Terminal', inTerminal: true },
      ]);
    });
  }

  it('authenticates, and leaves no process', async () => {
    const agent = unruly({ authMethods });
    await agent.backend.signIn?.('browser', agent.context());
    assert.deepEqual(agent.sent('authenticate'), [{ methodId: 'browser' }]);
    assert.ok(allEnded(agent));
  });

  it('shows what the agent logs meanwhile, and can be cancelled if it never answers', async () => {
    const agent = unruly({ authMethods, on: { authenticate: [{ stderr: 'Visit the login page' }, { hang: true }] } });
    const stop = new AbortController();
    const signingIn = faultOf(agent.backend.signIn?.('browser', agent.context({ signal: stop.signal })));
    await until('the address', () => agent.terminal.includes('Visit the login page'));
    stop.abort();
    await signingIn;
    assert.ok(allEnded(agent));
  });

  it("runs a terminal method in the agent's terminal, and reports its failure", async () => {
    const agent = unruly({ authMethods });
    await agent.backend.signIn?.('tty', agent.context());
    assert.match(agent.terminal, /Signed in as Ada/);
    assert.match((await faultOf(agent.backend.signIn?.('broken', agent.context()))).message, /exited with code 4/);
    assert.deepEqual(agent.sent('authenticate'), []);
  });
});
