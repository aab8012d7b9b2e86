import assert from 'node:assert/strict';
import net from 'node:net';
import { json } from 'node:stream/consumers';
import { PNG } from 'pngjs';
import puppeteer from 'puppeteer-core';
import { findBrowser } from '../../../src/builtin/plugins/gui/browser/find';
import { OperatorManager } from '../../../src/builtin/plugins/gui/operator-manager';
import { GuiPlugin } from '../../../src/builtin/plugins/gui/plugin';
import { closeAll, closeLater, failsWith, rig, serveHttp } from '../../support/plugin-rig';
import { serveBoard } from './board';

/** Stands in for the sandbox service. It records the actions, and relays DevTools to `endpoint` if there is one. */
async function standIn(endpoint?: URL) {
  const actions: object[] = [];
  const screen = PNG.sync.write(new PNG({ width: 400, height: 200 }));
  const sandbox = await serveHttp(async (request, response) => {
    if (request.url === '/v1/browser/screenshot')
      return void response.writeHead(200, { 'content-type': 'image/png' }).end(screen);
    if (request.url === '/cdp/json/version' && endpoint)
      return void response.end(JSON.stringify({ webSocketDebuggerUrl: endpoint }));
    if (request.url !== '/v1/browser/actions') return void response.writeHead(404).end();
    const action = await json(request);
    actions.push(action);
    response.end(
      JSON.stringify(action.text === 'fail' ? { success: false, message: 'No display' } : { status: 'success' }),
    );
  });
  sandbox.server.on('upgrade', ({ url, headers }, socket) => {
    sandbox.paths.push(url);
    const browser = net.connect(Number(endpoint.port), '127.0.0.1');
    const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
    browser.write(`GET ${url.replace('/cdp', '')} HTTP/1.1\r\n${lines.join('')}\r\n`);
    socket
      .on('error', () => browser.destroy())
      .pipe(browser)
      .on('error', () => socket.destroy())
      .pipe(socket);
  });
  return { ...sandbox, actions };
}

describe('the GUI plugin on a stand-in for the sandbox', () => {
  afterEach(closeAll);

  it("sends each action in the sandbox's form, in the units of its scaled screen", async () => {
    const { url, actions } = await standIn();
    const agent = rig(new GuiPlugin({ scaleFactor: 2, coordinates: 'thousandths', loopIntervalInMs: 0 }), {
      env: { AIO_SANDBOX_URL: url },
    });
    const [point, at] = ['<point>500 250</point>', { x: 100, y: 25 }];
    await agent.does(
      ['click', { point }],
      ['left_double', { point }],
      ['right_single', { point }],
      ['drag', { start_point: point, end_point: '1000 1000' }],
      ['scroll', { direction: 'down' }],
      ['scroll', { direction: 'left' }],
      ['type', { content: '你好\n' }],
      ['hotkey', { key: 'ctrl shift t' }],
      ['press', { key: 'ArrowUp' }],
    );
    const move = ['MOVE_TO', at];
    assert.deepEqual(
      actions.map(({ action_type, ...rest }) => [action_type, rest]),
      [
        ...[
          move,
          ['CLICK', { ...at, button: 'left', num_clicks: 1 }],
          move,
          ['DOUBLE_CLICK', at],
          move,
          ['RIGHT_CLICK', at],
        ],
        ...[move, ['MOUSE_DOWN', { button: 'left' }], ['DRAG_TO', { x: 199, y: 99 }], ['MOUSE_UP', { button: 'left' }]],
        ...[
          ['SCROLL', { dx: 0, dy: -10 }],
          ['SCROLL', { dx: 10, dy: 0 }],
          ['TYPING', { text: '你好' }],
          ['PRESS', { key: 'enter' }],
        ],
        ...[
          ['HOTKEY', { keys: ['ctrl', 'shift', 't'] }],
          ['KEY_DOWN', { key: 'up' }],
          ['KEY_UP', { key: 'up' }],
        ],
      ],
    );
    failsWith(await agent.call('type', { content: 'fail' }), /The sandbox at .* failed.*No display/);
  });

  it("navigates and fills in through the sandbox's DevTools, and leaves its browser running", async () => {
    const executablePath = await findBrowser(undefined, { cwd: '.', env: process.env });
    const args = ['--disable-component-update', ...(process.getuid?.() === 0 ? ['--no-sandbox'] : [])];
    const browser = await puppeteer.launch({ executablePath, args });
    closeLater(() => browser.close());
    const [sandbox, board] = [await standIn(new URL(browser.wsEndpoint())), await serveBoard()];
    const agent = rig(
      new GuiPlugin({ operatorManager: OperatorManager.create('gui', sandbox.url), loopIntervalInMs: 0 }),
    );
    const [opened] = await agent.does(
      ['navigate', { content: board.url }],
      ['browser_fill', { element: '[type=date]', value: '2030-01-02' }],
    );
    assert.match(opened.text, /textbox "Word"/);
    await board.saw('2030-01-02');
    assert.ok(sandbox.paths.some((route) => route.startsWith('/cdp/devtools/browser/')));
    await agent.agent.dispose();
    assert.equal(await (await browser.pages())[0].title(), 'Board');
  });
});
