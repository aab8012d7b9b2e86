import assert from 'node:assert/strict';
import fs from 'node:fs';
import { PNG } from 'pngjs';
import { localWorkplace } from '../../../src/builtin/local-workplace';
import { GuiPlugin, type GuiPluginOptions } from '../../../src/builtin/plugins/gui/plugin';
import type { Child } from '../../../src/system/child';
import { closeAll, closeLater, failsWith, rig, serveHttp } from '../../support/plugin-rig';
import { isRunning } from '../../support/processes';
import { scratchDir } from '../../support/scratch';
import { until } from '../../support/until';
import { scripted } from '../../unit/agent/script';
import { clickAt, numberOf, serveBoard } from './board';

const gui = (options: GuiPluginOptions = {}) => new GuiPlugin({ operator: 'browser', loopIntervalInMs: 0, ...options });

describe('the GUI plugin in a real browser', () => {
  let board: Awaited<ReturnType<typeof serveBoard>>;
  let agent: ReturnType<typeof rig>;
  const children: Child[] = [];
  const refusedSites: string[] = [];
  const open = () => agent.does(['navigate', { url: board.host }]).then(([{ text }]) => text);

  before(async () => {
    board = await serveBoard();
    const local = localWorkplace({
      cwd: scratchDir(),
      permission: ({ title }) => !refusedSites.some((site) => title.endsWith(site)),
    });
    closeLater(() => local.dispose());
    const spawn = async (launch) => children[children.push(await local.spawn(launch)) - 1];
    agent = rig(gui({ maxScreenshots: 2 }), { workplace: { ...local, spawn } });
  });
  after(closeAll);

  it('clicks with each button, under every name, and marks the point for the chat', async () => {
    await open();
    const [first] = await agent.does(
      ['click', { point: '640 200' }],
      ['right_click', { coordinate: [700, 300] }],
      ['middle_click', { start_box: '[700, 300, 720, 340]' }],
      ['double_click', { x: 800, y: 400 }],
    );
    await board.saw(
      ...clickAt('640 200'),
      ...clickAt('700 300', 2),
      ...clickAt('710 320', 1),
      ...clickAt('800 400'),
      ...clickAt('800 400'),
      'dblclick 0 800 400',
    );
    assert.deepEqual(first.shown[0].marks, [{ x: 0.5, y: 0.25 }]);
    assert.equal(agent.lastPrompt().match(/"type":"file"/g).length, 2);
    failsWith(await agent.call('click', { point: '1300 10' }), /off the screen\. x goes from 0 to 1280/);
  });

  it('types CJK text, presses chords, and submits on a line break', async () => {
    await agent.does(
      ['click', { point: '100 20' }],
      ['type', { content: 'wrong' }],
      ['hotkey', { key: 'ctrl a' }],
      ['type', { text: '你好, 세계 😀\n' }],
    );
    await board.saw('submit 你好, 세계 😀');
  });

  it('holds keys and buttons, drags, scrolls, and lets go of what is held when the prompt ends', async () => {
    await agent.does(
      ['press', { key: 'shift' }],
      ['mouse_down', { point: '700 500' }],
      ['release', { key: 'Shift' }],
      ['move_to', { point: '900 600' }],
      ['mouse_up', {}],
      ['drag', { start_point: '100 120', end_point: '500 120' }],
      ['scroll', { direction: 'down' }],
      ['scroll', { direction: 'left', point: '700 700' }],
      ['wait', { time: 0 }],
      ['press', { key: 'left' }],
    );
    await board.saw(
      'mousedown 0 700 500 shift',
      'mouseup 0 900 600',
      'drop card',
      'wheel 0 1',
      'wheel -1 0',
      'keydown',
      'keyup',
    );
  });

  it('acts on elements in frames and out of sight, and tells of dialogs and errors', async () => {
    const list = await open();
    const click = (line: string) => ['browser_click', { element: numberOf(list, line) }];
    const [asked, , , , value] = await agent.does(
      click('button "Ask"'),
      click('button "Inside"'),
      ['browser_fill', { element: '[type=date]', value: '2030-12-31' }],
      click('button "Far"'),
      ['browser_evaluate', { script: 'Promise.resolve([document.title, scrollY > 0])' }],
    );
    await board.saw('confirmed true', 'framed', '2030-12-31', 'far');
    assert.match(asked.text, /A dialog \(confirm\) was accepted: Sure\?\nThe page threw: .*broken is not defined/);
    assert.match(value.text, /^Value: \["Board",true\]/);
    failsWith(await agent.call(...click('button "Under"')), /covered by <div> "Veil"/);
    failsWith(await agent.call('browser_fill', { element: '#bin', value: 'x' }), /takes no text/);
    await open();
    failsWith(await agent.call(...click('button "Ask"')), /is not on this page/);
  });

  it('follows a new tab, reads it, and goes back', async () => {
    await agent.does(['browser_click', { element: 'a' }]);
    await until('the new tab', async () =>
      /Tabs: .*2: .*other \(current\)/.test((await agent.call('screenshot')).text),
    );
    const [read, closed, , back] = await agent.does(
      ['browser_read', {}],
      ['browser_tab', { action: 'close', tab: 2 }],
      ['navigate', { content: `${board.url}/other` }],
      ['navigate_back', {}],
    );
    assert.equal(read.text, '# Other\n\n# Elsewhere');
    assert.doesNotMatch(closed.text, /Tabs/);
    assert.match(back.text, /^Page: \S+ "Board"/);
  });

  it('opens no file, and shows nothing of a refused site, also after a redirect', async () => {
    const other = await serveBoard();
    refusedSites.push(other.url);
    failsWith(await agent.call('navigate', { content: 'file:///notes.txt' }), /not an http or https address/);
    failsWith(await agent.call('navigate', { content: other.url }), /^Permission denied/);
    assert.deepEqual(other.paths, []);
    const results = await agent.calls(
      ['navigate', { content: `${board.url}/away?to=${other.url}` }],
      ['browser_read', {}],
      ['screenshot', {}],
    );
    assert.deepEqual(
      results.map(({ text, images }) => [text.slice(0, 17), images]),
      Array(3).fill(['Permission denied', undefined]),
    );
    assert.match(await open(), /"Board"/);
  });

  it('shows nothing of a refused local site in a frame of an allowed one', async () => {
    const other = await serveBoard();
    refusedSites.push(other.url);
    await open();
    const script = `new Promise((onload) => document.body.append(Object.assign(document.createElement('iframe'), { src: '${other.url}', onload }))).then(() => 1)`;
    const results = await agent.calls(['browser_evaluate', { script }], ['screenshot', {}]);
    assert.deepEqual(
      results.map(({ text, images }) => [text.slice(0, 17), images]),
      Array(2).fill(['Permission denied', undefined]),
    );
    refusedSites.pop();
    assert.equal((await agent.call('screenshot')).images.length, 1);
    assert.match(await open(), /"Board"/);
  });

  it('goes on after a turn is stopped while a server keeps it waiting', async () => {
    const silent = await serveHttp(() => undefined);
    const stop = new AbortController();
    agent.replies.push([['navigate', { content: silent.url }]]);
    const running = agent.agent.run('Open it.', { signal: stop.signal });
    await until('the request', () => silent.paths.length > 0);
    stop.abort();
    assert.equal((await running).stopReason, 'cancelled');
    assert.match((await agent.call('screenshot')).text, /"Board"\nThe page was slow to answer/);
  });

  it('runs over a pipe, starts again after a crash, and leaves no process or profile', async () => {
    const browserOf = async (child: Child) => (await child.members()).find(({ parent }) => parent === child.pid);
    const { pid, commandLine } = await browserOf(children[0]);
    assert.match(commandLine, /--remote-debugging-pipe/);
    assert.doesNotMatch(commandLine, /--remote-debugging-port/);
    process.kill(pid, 'SIGKILL');
    await children[0].exited;
    await until('a new browser', async () => !(await agent.call('navigate', { content: board.url })).isError);

    const members = await children[1].members();
    const profiles = [commandLine, members.map((member) => member.commandLine).join(' ')].map(
      (line) => /--user-data-dir=(\S+)/.exec(line)[1],
    );
    assert.deepEqual(profiles.map(fs.existsSync), [false, true]);
    await agent.agent.dispose();
    assert.deepEqual(members.map((member) => member.pid).filter(isRunning), []);
    assert.equal(fs.existsSync(profiles[1]), false);
  });

  it('says what to do when the browser is missing or cannot start', async () => {
    failsWith(
      await rig(gui({ browser: 'no-such-browser' })).call('screenshot'),
      /was not found\. Install one, or give its path/,
    );
    failsWith(await rig(gui({ browser: 'false' })).call('screenshot'), /could not start: it exited with code 1/);
  });

  it('plays a game on a scaled display through a UI-TARS model of its own, and books its tokens', async () => {
    // 2000 by 1400 pixels are shrunk to 1738 by 1217 for this model, and its 0 to 1000 span the page's 1000 by 700.
    const own = scripted([
      "Thought: There.\nAction: click(start_box='[790, 490, 810, 510]')",
      "Action: finished(content='Won.')",
    ]);
    const screen = { screenSize: { width: 1000, height: 700 }, scaleFactor: 2 };
    const player = rig(
      gui({
        ...screen,
        mode: 'game',
        link: board.url,
        model: own.model,
        uiTarsVersion: 'ui-tars-1.0',
        systemPrompt: 'Play fair.',
        price: { input: 0, output: 1e5 },
      }),
    );
    assert.deepEqual(await player.tools(), ['gui_task']);
    player.replies.push([['gui_task', { task: 'Win.' }]]);
    const { toolCalls, tokenUsage } = await player.agent.run('Play.');
    assert.equal(toolCalls[0].result.text, 'Won.');
    await board.saw(...clickAt('800 350'));

    assert.match(own.system(), /Play fair\./);
    assert.doesNotMatch(own.system(), /navigate/);
    const { width, height } = PNG.sync.read(Buffer.from(own.requests[0].prompt[1].content.at(-1).data, 'base64'));
    assert.deepEqual([width, height], [1738, 1217]);
    assert.deepEqual([tokenUsage.output_tokens, player.agent.memory.usage.cost], [40, 2]);
    assert.deepEqual(
      player.updates.flatMap(({ title }) => title ?? []),
      ['On the screen: Win.', 'Click'],
    );
    assert.equal(player.thoughts(), 'There.');
    await player.agent.dispose();
  });
});
