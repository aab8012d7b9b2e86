import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { PNG } from 'pngjs';
import { holderOf } from '../../../src/builtin/plugins/gui/desktop/lock';
import { GuiPlugin } from '../../../src/builtin/plugins/gui/plugin';
import { endCommands, serve } from '../../support/cli';
import { closeHosts, host, spawn } from '../../support/host';
import { mcpClient } from '../../support/mcp-client';
import { closeAll, closeLater, failsWith, rig } from '../../support/plugin-rig';
import { scratchDir } from '../../support/scratch';
import { until } from '../../support/until';
import { createWorkspace, type Workspace } from '../../support/workspace';
import { eventsIn, startXvfb } from '../../support/xvfb';

describe('the desktop', () => {
  let x: Awaited<ReturnType<typeof startXvfb>>;
  let xev: { output: string };
  const typed = path.join(scratchDir(), 'typed');

  before(async () => {
    x = await startXvfb('2560x1600');
    xev = x.run('xev', '-name', 'events', '-geometry', '1280x1600+1280+0', '-event', 'button', '-event', 'keyboard');
    x.run('xterm', '-T', 'notes', '-bg', '#204080', '-geometry', '80x24+0+0', '-e', 'sh', '-c', 'cat > "$0"', typed);
    await Promise.all([x.shown('events'), x.shown('notes')]);
  });
  after(() => x.stop());
  afterEach(async () => {
    await closeAll();
    await Promise.all([closeHosts(), endCommands()]);
    xev.output = '';
  });

  function workspaceWith(enabled: boolean, permission = 'auto-approve') {
    const workspace = createWorkspace({ computer: { enabled }, permissions: { default: permission } });
    workspace.env.DISPLAY = x.display;
    return workspace;
  }

  async function connect(workspace: Workspace) {
    const client = await mcpClient(workspace);
    closeLater(() => client.close());
    const call = (name: string, input = {}) => client.callTool({ name: `computer_${name}`, arguments: input });
    return {
      client,
      call,
      async ok(name: string, input = {}) {
        const { isError, content } = await call(name, input);
        assert.equal(isError, undefined, content[0].text);
        return JSON.parse(content[0].text);
      },
      async refused(name: string, input: object, pattern: RegExp) {
        const { isError, content } = await call(name, input);
        failsWith({ text: content[0].text, isError }, pattern);
      },
    };
  }

  async function saw(...expected: string[]) {
    await until('the events', () => eventsIn(xev.output).length >= expected.length && xev.output.endsWith('\n'));
    await until(
      `${expected.at(-1)} in ${eventsIn(xev.output).join()}`,
      () => eventsIn(xev.output).at(-1) === expected.at(-1),
    );
    assert.deepEqual(eventsIn(xev.output), expected);
    xev.output = '';
  }
  const clicks = (button: number, at: string, count = 1) =>
    Array.from({ length: count }, () => [`ButtonPress ${button} at ${at}`, `ButtonRelease ${button} at ${at}`]).flat();
  const freed = () => until('the lock to be free', async () => (await holderOf(x.display)) === undefined);

  it('is off until the user enables it, and then drives xterm and xev through cadre mcp-server', async () => {
    const workspace = workspaceWith(false);
    const { call, ok, refused } = await connect(workspace);
    const off = await ok('status');
    assert.deepEqual([off.available, off.enabled], [false, false]);
    assert.match(off.reason, /computer\.enabled/);
    const inputs = { mouse: { action: 'click', x: 1, y: 1 }, keyboard: { action: 'type', text: 'a' } };
    for (const name of ['screen_size', 'mouse_position', 'lock_acquire', 'screenshot', 'mouse', 'keyboard']) {
      await refused(name, inputs[name] ?? {}, /computer\.enabled/);
    }

    workspace.configure({ computer: { enabled: true }, permissions: { default: 'auto-approve' } });
    await refused('screenshot', {}, /Call computer_lock_acquire first/);
    assert.deepEqual(
      [await ok('lock_acquire'), await ok('lock_acquire')],
      [{ status: 'acquired' }, { status: 'already_held' }],
    );
    const status = await ok('status');
    assert.deepEqual([status.available, status.screen_size], [true, { width: 2560, height: 1600 }]);
    assert.equal(status.held_by, `an MCP client in ${workspace.folder}`);

    const shot = await call('screenshot', { max_width: 640 });
    const [facts, image] = shot.content;
    assert.deepEqual(shot.structuredContent, JSON.parse(facts.text));
    assert.deepEqual(JSON.parse(facts.text), {
      format: 'png',
      width: 2560,
      height: 1600,
      image_width: 640,
      image_height: 400,
    });
    const { width, data } = PNG.sync.read(Buffer.from(image.data, 'base64'));
    const at = (50 * width + 80) * 4;
    assert.deepEqual(
      [image.type, image.mimeType, width, ...data.subarray(at, at + 3)],
      ['image', 'image/png', 640, 0x20, 0x40, 0x80],
    );

    // More different characters than a keyboard has unused keys.
    const text = 'Héllo, É + "x" -y\n天地玄黄宇宙洪荒日月盈昃辰宿列张寒来暑往秋收冬藏 こんにちは 한글 😀\n';
    await ok('mouse', { action: 'click', x: 100, y: '100' });
    assert.deepEqual(await ok('mouse_position'), { x: 100, y: 100 });
    await ok('keyboard', { action: 'type', text: 'wrong' });
    await ok('keyboard', { action: 'key', text: 'ctrl+u' });
    await ok('keyboard', { action: 'type', text });
    await until('both lines', () => fs.readFileSync(typed, 'utf8').split('\n').length === 3);
    assert.equal(fs.readFileSync(typed, 'utf8'), text);

    await ok('mouse', { action: 'double_click', x: 1500, y: 200 });
    await ok('mouse', { action: 'scroll', x: 1500, y: 300, scroll_direction: 'up', scroll_amount: 2 });
    await ok('mouse', { action: 'drag', x: 1500, y: 400, to_x: 2000, to_y: 900, button: 3 });
    await saw(
      ...clicks(1, '1500,200', 2),
      ...clicks(4, '1500,300', 2),
      'ButtonPress 3 at 1500,400',
      'ButtonRelease 3 at 2000,900',
    );
    await refused('mouse', { action: 'click', x: 2560, y: 0 }, /off the screen/);
    await refused('mouse', { action: 'drag', x: 1, y: 1 }, /needs "to_x"/);
    await refused('keyboard', { action: 'key', text: 'ctrl+entr' }, /no key "entr"\. Did you mean "enter"/);

    assert.deepEqual(
      [await ok('lock_release'), await ok('lock_release')],
      [{ status: 'released' }, { status: 'not_held' }],
    );
    const layout = x.run('xmodmap', '-pke');
    await once(layout.child, 'close');
    assert.equal(/= U[\dA-F]{4}|eacute/i.exec(layout.output)?.[0], undefined);
  });

  it('has one holder over all folders, and is freed when a client leaves or its host is killed', async () => {
    const [one, other] = [workspaceWith(true), workspaceWith(true)];
    const server = await serve(one);
    const [first, second, stranger] = await Promise.all([connect(one), connect(one), connect(other)]);
    await first.ok('lock_acquire');
    for (const rival of [second, stranger]) {
      await rival.refused('lock_acquire', {}, new RegExp(`held by an MCP client in ${one.folder}`));
      await rival.refused('screenshot', {}, /You do not hold/);
      assert.deepEqual(await rival.ok('lock_release'), { status: 'not_held' });
    }
    await first.client.close();
    await freed();
    await second.ok('lock_acquire');
    server.child.kill('SIGKILL');
    await server.done;
    assert.deepEqual(await stranger.ok('lock_acquire'), { status: 'acquired' });
  });

  it('asks a person for an agent, and is freed when that agent is killed or the setting is turned off', async () => {
    const workspace = workspaceWith(true, 'ask');
    const take = [{ call: 'computer_lock_acquire' }, { say: 'Mine.' }];
    workspace.script({ delegate: [spawn('w', 'use it')], 'use it': take });
    const cadre = await host(workspace);
    await cadre.say('delegate');
    const request = await cadre.request('w');
    assert.equal(await holderOf(x.display), undefined);
    await cadre.call('answer_request', { id: request.id, answer: 'always' });
    await cadre.settle();
    assert.equal(await holderOf(x.display), `"w" in ${workspace.folder}`);
    await cadre.call('kill_agent', { name: 'w' });
    await freed();

    await cadre.ask('use it');
    assert.equal(await holderOf(x.display), `"ea" in ${workspace.folder}`);
    workspace.configure({});
    await freed();
  });

  it("takes the GUI plugin's actions from a shrunk screenshot to the screen's pixels, and lets go at the end", async () => {
    const plugin = () => new GuiPlugin({ operator: 'desktop', coordinates: 'thousandths', loopIntervalInMs: 0 });
    const env = { DISPLAY: x.display, WAYLAND_DISPLAY: '' };
    const agent = rig(plugin(), { env });
    assert.ok(!(await agent.tools()).some((name) => /navigate|browser/.test(name)));
    const [result] = await agent.does(
      ['right_single', { point: '750 500' }],
      ['press', { key: 'shift' }],
      ['mouse_down', { point: '600 250' }],
    );
    assert.equal(PNG.sync.read(Buffer.from(result.images[0].data, 'base64')).width, 2534);
    await saw(...clicks(3, '1920,800'), 'KeyPress Shift_L', ...clicks(1, '1536,400'), 'KeyRelease Shift_L');
    assert.equal(await holderOf(x.display), undefined);

    const workspace = { ...agent.agent.workplace.workspace, computer: () => ({ enabled: false }) };
    const off = rig(plugin(), { workplace: { ...agent.agent.workplace, workspace } });
    failsWith(await off.call('screenshot'), /computer\.enabled/);
  });
});
