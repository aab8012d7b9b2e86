import assert from 'node:assert/strict';
import { chooseDisplay } from '../../../src/builtin/plugins/gui/desktop/display';
import { chordOf } from '../../../src/builtin/plugins/gui/keys';
import type { Gesture, Operator, Size } from '../../../src/builtin/plugins/gui/operator';
import { OperatorManager } from '../../../src/builtin/plugins/gui/operator-manager';
import { GuiPlugin, type GuiPluginOptions } from '../../../src/builtin/plugins/gui/plugin';
import {
  createOmniAgent,
  MCP_ENVIRONMENT,
  COMPUTER_USE_ENVIRONMENT,
  CODE_ENVIRONMENT,
} from '../../../src/library/agent';
import { calls, says, startModel } from '../../support/builtin-model';
import { closeAll, closeLater, failsWith, rig, type Call } from '../../support/plugin-rig';
import { scratchDir } from '../../support/scratch';
import { until } from '../../support/until';
import { scripted } from '../agent/script';

/** An operator of a program's own, with `scale` pixels for each of its units. It only keeps what it is told to do. */
function onPaper(options: GuiPluginOptions, screen: Size = { width: 1920, height: 1080 }, scale = 1) {
  const gestures: Gesture[] = [];
  const operator: Operator = {
    description: 'paper',
    question: { title: 'Use the paper', action: { kind: 'tool', name: 'paper' } },
    screenshot: async (fit) => {
      const size = fit({ width: screen.width * scale, height: screen.height * scale });
      return { mimeType: 'image/png', data: btoa(String(gestures.length)), size, screen };
    },
    perform: async (gesture) => void gestures.push(gesture),
    dispose: async () => undefined,
  };
  const operatorManager = new OperatorManager({}, () => operator);
  return { gestures, operator, plugin: new GuiPlugin({ loopIntervalInMs: 0, operatorManager, ...options }) };
}

describe('the GUI plugin', () => {
  afterEach(closeAll);
  const tap: Call = ['hotkey', { key: 'a' }];

  // Each names the point a quarter across and halfway down a screen of 1920 by 1080 units.
  const POINTS: [GuiPluginOptions, scale: number, written: string][] = [
    [{ uiTarsVersion: 'ui-tars-1.0' }, 1, '[240, 490, 260, 510]'],
    [{ uiTarsVersion: 'ui-tars-1.0' }, 2, '(250,500)'],
    [{ uiTarsVersion: 'doubao-1.5-ui-tars-15b' }, 2, '<bbox>240 490 260 510</bbox>'],
    [{ uiTarsVersion: 'doubao-1.5-ui-tars-20b' }, 1.5, '<point>250 500</point>'],
    // Its server makes 1932 by 1092 of 1920 by 1080, and 3836 by 2156 of twice that.
    [{ uiTarsVersion: 'ui-tars-1.5' }, 1, '<|box_start|>(483,546)<|box_end|>'],
    [{ uiTarsVersion: 'ui-tars-1.5' }, 2, '<|box_start|>(959,1078)<|box_end|>'],
    // 7680 by 4320 is sent as 4778 by 2688, which becomes 4760 by 2688.
    [{ uiTarsVersion: 'ui-tars-1.5' }, 4, '(1190,1344)'],
    // Sent as 1366 by 768.
    [{}, 2, '341.5 384'],
  ];
  for (const [options, scale, written] of POINTS) {
    it(`finds ${written} for ${options.uiTarsVersion ?? 'a model that counts pixels'} at a scale of ${scale}`, async () => {
      const { plugin, gestures } = onPaper(options, undefined, scale);
      await rig(plugin).does(['move_to', { start_box: written }]);
      assert.deepEqual(gestures, [{ kind: 'move', to: { x: 480, y: 540 } }]);
    });
  }

  it('counts in thousandths in a text dialect, and takes several actions from one reply', async () => {
    const { plugin, gestures } = onPaper({ mode: 'gui' });
    const reply =
      "<computer_env>\nAction: hover(point='<point>250 500</point>')\n\nAction: type(content='a\\n')\n</computer_env>";
    const { agent, system } = scripted([reply, '<answer>Done.</answer>'], { plugins: [plugin], dialect: 'omni' });
    closeLater(() => agent.dispose());
    await agent.run('Go.');
    assert.deepEqual(gestures, [
      { kind: 'move', to: { x: 480, y: 540 } },
      { kind: 'type', text: 'a\n' },
    ]);
    assert.match(system(), /from 0 to 1000[^]*several actions in one reply/);
  });

  for (const [option, pattern] of [
    ['maxActions', /budget of 2 actions/],
    ['maxLoopCount', /limit of 2 steps/],
  ] as const) {
    it(`refuses actions past ${option}, until the next prompt`, async () => {
      const { plugin, gestures } = onPaper({ [option]: 2 });
      const agent = rig(plugin);
      failsWith((await agent.calls(tap, tap, tap))[2], pattern);
      assert.equal(gestures.length, 2);
      await agent.does(tap, tap);
    });
  }

  it('pauses after an action, and stops for good at its signal', async () => {
    const stop = new AbortController();
    const { plugin, gestures } = onPaper({ signal: stop.signal, loopIntervalInMs: 60_000 });
    const results = rig(plugin).calls(tap, tap);
    await until('the first action', () => gestures.length > 0);
    stop.abort();
    for (const result of await results) failsWith(result, /has been stopped/);
    assert.equal(gestures.length, 1);
  });

  it('asks once in a prompt, and does nothing when that is denied', async () => {
    const answers = [true, false];
    const { plugin, gestures } = onPaper({});
    const agent = rig(plugin, { permission: () => answers.shift() });
    await agent.does(tap, tap);
    failsWith(await agent.call(...tap), /^Permission denied/);
    assert.equal(gestures.length, 2);
  });

  it('takes nothing but true from a permission function for a yes', async () => {
    const { plugin, gestures } = onPaper({});
    failsWith(await rig(plugin, { permission: () => 'reject' }).call(...tap), /must return true or false/);
    assert.deepEqual(gestures, []);
  });

  it('lets go of every held key, also after a release has failed', async () => {
    const { plugin, operator, gestures } = onPaper({});
    const { perform } = operator;
    const failing = ['Shift', 'Alt'];
    operator.perform = (gesture, signal) =>
      !gesture.down && gesture.key === failing[0]
        ? Promise.reject(new Error(failing.shift()))
        : perform(gesture, signal);
    const agent = rig(plugin);
    await agent.calls(...['ctrl', 'shift', 'alt'].map((key) => ['press', { key }]), ['release', { key: 'shift' }]);
    assert.deepEqual(
      gestures.filter(({ down }) => !down).map(({ key }) => key),
      ['Shift', 'Control'],
    );
    assert.match(agent.notices().join(), /failed in onAgentLoopEnd: Alt/);
  });

  it('reports what a model of its own costs step by step, so that a budget can stop it', async () => {
    const costs: unknown[] = [];
    const own = scripted((_request, n) => {
      costs.push(agent.updates.findLast(({ sessionUpdate }) => sessionUpdate === 'usage_update').cost?.amount);
      return n < 2 ? [tap] : 'Done.';
    });
    const agent = rig(onPaper({ model: own.model, price: { input: 0, output: 1e5 } }).plugin);
    await agent.does(['gui_task', { task: 'Tap twice.' }]);
    assert.deepEqual([...costs, agent.agent.memory.usage.cost], [undefined, 1, 2, 3]);
  });

  it('reaches a model of its own by address and key, and ends its task at maxLoopCount', async () => {
    const server = await startModel();
    closeLater(server.stop);
    server.script(...['a', 'b', 'c'].map((key) => calls('hotkey', { key })), says('Too late.'));
    const { plugin, gestures } = onPaper({
      model: { id: 'tiny', baseURL: `${server.url}/v1`, apiKey: 'dummy' },
      maxLoopCount: 2,
    });
    failsWith(await rig(plugin).call('gui_task', { task: 'Type.' }), /not finished.*maxLoopCount/);
    assert.equal(gestures.length, 2);
    assert.deepEqual(
      server.requests.map(({ headers }) => headers.authorization),
      Array(3).fill('Bearer dummy'),
    );
  });

  it('reads chords in any spelling', () => {
    assert.deepEqual(['Ctrl+Shift+T', 'cmd  page down', 'ctrl++', 'Return', 'alt F4'].map(chordOf), [
      ['Control', 'Shift', 't'],
      ['Meta', 'PageDown'],
      ['Control', '+'],
      ['Enter'],
      ['Alt', 'F4'],
    ]);
  });

  it('says that the desktop is unavailable anywhere but on X11', () => {
    const on = { enabled: true };
    const wayland = { DISPLAY: ':0', WAYLAND_DISPLAY: 'wayland-0' };
    for (const [env, platform] of [
      [{ DISPLAY: ':0' }, 'darwin'],
      [{}, 'win32'],
      [wayland, 'linux'],
      [{}, 'linux'],
    ]) {
      assert.match(chooseDisplay(on, env, platform).reason, /unavailable/);
    }
    assert.deepEqual(chooseDisplay({ ...on, display: ':99' }, wayland, 'linux'), { display: ':99' });
  });
});

describe('the Omni agent', () => {
  async function firstRequest(options = {}) {
    const { model, requests, system } = scripted(['Done.']);
    const agent = createOmniAgent({ model, cwd: scratchDir(), env: { AIO_SANDBOX_URL: '' }, ...options });
    await agent.run('Hello.').finally(() => agent.dispose());
    const names = requests[0].tools.map(({ name }) => name);
    const has = ['execute_bash', 'LinkReader', 'navigate', 'click', 'browser_click'].filter((name) =>
      names.includes(name),
    );
    return { system: system(), has };
  }

  it('has all three plugins and their sections', async () => {
    const { system, has } = await firstRequest({
      mcp: { tavilyApiKey: 'dummy', tavilyMcpUrl: 'http://127.0.0.1/unused' },
    });
    assert.equal(has.length, 5);
    assert.ok(
      [CODE_ENVIRONMENT, MCP_ENVIRONMENT, COMPUTER_USE_ENVIRONMENT].every((section) => system.includes(section)),
    );
  });

  it('has the tools of its mode and its browser mode', async () => {
    assert.deepEqual((await firstRequest({ mode: 'gui', browserMode: 'dom' })).has, ['navigate', 'browser_click']);
    assert.deepEqual((await firstRequest({ mode: 'gui', browserMode: 'visual-grounding' })).has, ['navigate', 'click']);
    assert.deepEqual((await firstRequest({ mode: 'game', gui: { browser: 'none-for-this-test' } })).has, ['click']);
  });
});
