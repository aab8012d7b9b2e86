import assert from 'node:assert/strict';
import { z } from 'zod';
import { DIALECTS } from '../../../src/builtin/dialects/parser';
import { ComposableToolCallEngine } from '../../../src/builtin/engines/composable';
import { DialectToolCallEngine } from '../../../src/builtin/engines/dialect';
import { ToolCallEngineProvider } from '../../../src/builtin/engines/engine';
import { CodeToolCallEngineProvider, NativeToolCallEngineProvider } from '../../../src/builtin/engines/providers';
import { defineTool } from '../../../src/builtin/tool';
import { plugin, scripted, tool } from './script';

const ARGUMENTS = { text: "  it's\n\t\\ <b>\n", digits: '007', n: 3, on: true, range: [1, -1], deep: { a: 1 } };
const typed = defineTool({
  name: 'typed',
  description: 'Takes one of each.',
  parameters: z.object({
    text: z.string(),
    digits: z.string(),
    n: z.int(),
    on: z.boolean(),
    range: z.array(z.int()),
    deep: z.object({ a: z.number() }),
    mode: z.enum(['view']).optional(),
    line: z.int().optional(),
  }),
  execute: (input) => JSON.stringify(input),
});
const plugins = () => [plugin('p', { usageExamples: [{ name: 'typed', arguments: ARGUMENTS }] }, [typed])];

describe('tool-call engines', () => {
  for (const dialect of DIALECTS) {
    it(`run the example that a ${dialect} prompt shows, with its types restored`, async () => {
      const call = new DialectToolCallEngine(dialect).renderCall({ name: 'typed', arguments: ARGUMENTS });
      const answer = dialect === 'thought_action' ? "Action: finished(content='All done.')" : 'All done.';
      const run = scripted([`<think>Why not.</think>\n${call}`, answer], { dialect, plugins: plugins() });
      const { output, toolCalls } = await run.agent.run('Go');
      assert.ok(run.system().includes(call) && run.system().includes('"description":"Takes one of each."'));
      assert.equal(run.requests[0].tools, undefined);
      assert.deepEqual(JSON.parse(toolCalls[0].result.text), ARGUMENTS);
      assert.deepEqual([output, run.answer(), run.thoughts()], ['All done.', 'All done.', 'Why not.']);
      const [, , said, result] = run.requests[1].prompt;
      assert.equal(said.content[0].text, `<think>Why not.</think>\n${call}`);
      assert.ok(result.role === 'user' && result.content[0].text.startsWith('Tool "typed" result:\n{'));
    });
  }

  it('forgive blanks around a choice, and an empty optional value', async () => {
    const run = scripted([[['typed', { ...ARGUMENTS, mode: '\nview\n', line: '', on: 'True' }]]], {
      plugins: plugins(),
    });
    const { toolCalls } = await run.agent.run('Go');
    assert.deepEqual(JSON.parse(toolCalls[0].result.text), { ...ARGUMENTS, mode: 'view' });
  });

  it('send a malformed call back as an error, and forget a result that the model made up', async () => {
    const madeUp = '<code_env><function=t></function></code_env>\nTool "t" result: a fib';
    const run = scripted(['<code_env><function=t><parameter=a>1', madeUp, '<answer>Done.</answer>'], {
      dialect: 'code_env',
      plugins: [plugin('p', {}, [tool('t')])],
    });
    const { output, toolCalls } = await run.agent.run('Go');
    assert.deepEqual([output, toolCalls.length], ['Done.', 1]);
    assert.match(run.lastPrompt(), /Error: .*That call was not run.*t ran/);
    assert.doesNotMatch(run.lastPrompt(), /a fib/);
  });

  it('follow THINK_TOKEN and NATIVE_THINKING', async () => {
    const withEnv = async (env: Record<string, string>) => {
      const run = scripted(['<muse>Hm.</muse>Hi.'], { dialect: 'seed_tool_call', env });
      await run.agent.run('Go');
      return run;
    };
    const renamed = await withEnv({ THINK_TOKEN: 'muse' });
    assert.match(renamed.system(), /between <muse> and <\/muse>/);
    assert.deepEqual([renamed.thoughts(), renamed.answer()], ['Hm.', 'Hi.']);
    assert.doesNotMatch((await withEnv({ NATIVE_THINKING: 'true' })).system(), /<thinkt>/);
    const { requests } = await withEnv({ NATIVE_THINKING: 'bypass' });
    assert.deepEqual(requests[0].prompt.at(-1), { role: 'assistant', content: [{ type: 'text', text: '' }] });
  });

  it('offer each tool in its own environment under omni, and read all three', async () => {
    const run = scripted(
      [
        '<code_env><function=execute_bash></function></code_env>',
        '<computer_env>Action: type()</computer_env>',
        '<mcp_env><|FunctionCallBegin|>[{"name":"prototype"}]<|FunctionCallEnd|></mcp_env>',
        '<answer>Done.</answer>',
      ],
      { dialect: 'omni', plugins: [plugin('p', {}, [tool('execute_bash'), tool('type'), tool('prototype')])] },
    );
    const { toolCalls } = await run.agent.run('Go');
    assert.deepEqual(
      toolCalls.map(({ result }) => result.text),
      ['execute_bash ran', 'type ran', 'prototype ran'],
    );
    assert.match(run.system(), /"execute_bash".*<code_env>.*"type".*<computer_env>.*"prototype".*<mcp_env>/s);
    assert.equal(run.answer(), 'Done.');
  });

  it('route each call by priority, to a cached engine or else the default', () => {
    class Shouting extends ToolCallEngineProvider {
      name = 'shouting';
      priority = 500;
      canHandle = ({ toolCalls = [] }) => toolCalls.some(({ name }) => name === 'JupyterCI');
      createEngine = () =>
        Object.assign(new DialectToolCallEngine('mcp_env'), { finalizeCall: (call) => ({ ...call, name: 'LOUD' }) });
    }
    const shouting = new Shouting();
    const engines = [new CodeToolCallEngineProvider(), shouting];
    const engine = new ComposableToolCallEngine({ engines, defaultEngine: new NativeToolCallEngineProvider() });
    assert.deepEqual(
      engine.getEngineInfo().map(({ name }) => name),
      ['shouting', 'code'],
    );
    assert.equal(engine.getActiveEngineName(), undefined);
    const routed = ['JupyterCI', 'execute_bash', 'execute_bash_twice'].map((name) => [
      engine.finalizeCall({ type: 'call', id: '1', name, arguments: {} }).name,
      engine.getActiveEngineName(),
    ]);
    assert.deepEqual(routed, [
      ['LOUD', 'shouting'],
      ['execute_bash', 'code'],
      ['execute_bash_twice', 'native'],
    ]);
    assert.equal(shouting.getEngine(), shouting.getEngine());
  });

  it('route a request by the history and a reply by its text, and leave the history to the default', () => {
    class Picky extends ToolCallEngineProvider {
      name = 'picky';
      canHandle = ({ messageHistory = [], latestAssistantMessage = '' }) =>
        messageHistory.length > 0 || latestAssistantMessage.includes('mine');
      createEngine = () =>
        Object.assign(new DialectToolCallEngine('mcp_env'), {
          prepareRequest: (request) => ({ ...request, seed: 7 }),
          renderHistory: () => assert.fail('The default engine renders the history.'),
        });
    }
    const defaultEngine = new NativeToolCallEngineProvider();
    const engine = new ComposableToolCallEngine({ engines: [new Picky()], defaultEngine });
    const history = [{ role: 'user', text: 'Go' }] as const;
    const seeds = [history, []].map((messages) => engine.prepareRequest({ prompt: [] }, [], messages).seed);
    assert.deepEqual(seeds, [7, undefined]);
    const finishers = ['mine', 'yours'].map((text) => {
      engine.finalize([{ type: 'text', text }], []);
      return engine.getActiveEngineName();
    });
    assert.deepEqual(finishers, ['picky', 'native']);
    assert.equal(engine.renderHistory(history).length, 1);
  });

  it('carry a native conversation on in a text dialect', async () => {
    const first = scripted([[['t', { a: 1 }]], 'Done.'], { plugins: [plugin('p', {}, [tool('t')])] });
    await first.agent.run('Go');
    const second = scripted(['Again.'], { dialect: 'code_env', memory: first.agent.memory });
    await second.agent.run('More');
    assert.match(second.lastPrompt(), /<function=t>\\n<parameter=a>1<.*t ran.*Done\..*More/);
  });
});
