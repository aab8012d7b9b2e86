import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { closeRigs, codeRig } from './rig';

describe('the code plugin with a sandbox', () => {
  let server: http.Server;
  let sandboxUrl: string;
  let requests: [string, unknown?][];
  /** The `data` of each reply to a POST, in order. A string is a failure's message. */
  let replies: (object | string)[];
  let checkStatus: number;

  beforeEach(async () => {
    [requests, replies, checkStatus] = [[], [], 200];
    server = http.createServer(async (request, response) => {
      if (request.method === 'GET') {
        requests.push([request.url]);
        response.writeHead(checkStatus).end('{}');
        return;
      }
      requests.push([request.url, await json(request)]);
      const data = replies.shift() ?? {};
      const failed = typeof data === 'string';
      response.end(JSON.stringify({ success: !failed, message: failed ? data : 'ok', data: failed ? null : data }));
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    sandboxUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  });

  afterEach(async () => {
    await closeRigs();
    server.closeAllConnections();
    server.close();
  });

  const session = (status: string, output: string, returncode?: number) => ({
    session_id: 's',
    status,
    output,
    returncode,
  });
  const connect = (policy = {}) => codeRig({ options: { sandboxUrl, ignoreSandboxCheck: true }, policy });

  it('checks the sandbox that the environment names, unless told not to', async () => {
    const { plugin } = await codeRig({ workplace: { env: { AIO_SANDBOX_URL: `${sandboxUrl}/box/` } } });
    assert.match(plugin.environmentSection, /\/home\/gem.*8888/s);
    await connect();
    assert.deepEqual(requests, [['/box/v1/sandbox']]);
    checkStatus = 503;
    await assert.rejects(codeRig({ options: { sandboxUrl } }), /HTTP 503.*ignoreSandboxCheck/);
    await assert.rejects(codeRig({ options: { sandboxUrl: 'box:8080' } }), /must be an http or https URL/);
  });

  it('says so when the sandbox hangs up, and runs nothing here instead', async () => {
    server.on('connection', (socket) => socket.destroy());
    await assert.rejects(codeRig({ options: { sandboxUrl } }), /did not answer.*ignoreSandboxCheck/);
    const { bash, cwd } = await connect();
    await assert.rejects(bash('touch marker'), /did not answer/);
    assert.deepEqual(fs.readdirSync(cwd), []);
  });

  it('runs commands in one session, and ends that with the agent', async () => {
    const { bash, plugin, terminal } = await connect();
    replies = [session('running', 'a\n'), session('completed', 'a\nb\n', 3), session('completed', '', 0)];
    assert.equal((await bash('make')).text, 'a\nb\n[Exit code 3.]');
    assert.match(terminal.scrollback, /\$ make.*\r\na\r\nb\r\n$/);
    await bash('true');
    await plugin.dispose();
    assert.deepEqual(requests, [
      ['/v1/shell/exec', { command: 'make', async_mode: true }],
      ['/v1/shell/view', { id: 's' }],
      ['/v1/shell/exec', { command: 'true', id: 's', async_mode: true }],
      ['/v1/shell/kill', { id: 's' }],
    ]);
  });

  it('returns control from a long command, reads more, and interrupts', async () => {
    const { bash } = await connect();
    replies = Array(2).fill(session('running', 'a\n'));
    assert.match((await bash('serve', 0.001)).text, /^a\n\[Exit code -1/);
    await assert.rejects(bash('ls'), /Send an empty command, or C-c/);
    replies = Array(3).fill(session('running', 'a\nb\n'));
    assert.match((await bash('', 0.001)).text, /^b\n\[Exit code -1/);
    assert.match((await bash('C-c')).text, /Exit code 130/);
    assert.deepEqual(requests.at(-1), ['/v1/shell/kill', { id: 's' }]);
  });

  it('sends the Python session back, and returns plots', async () => {
    const { python } = await connect();
    const plot = { output_type: 'display_data', data: { 'image/png': 'eA==' } };
    replies = [
      { session_id: 'k', outputs: [{ output_type: 'stream', text: '1\n' }, plot] },
      { session_id: 'k', value: 2 },
    ];
    const { text, images } = await python('a');
    assert.deepEqual([text, images], ['1\n[Images attached: 1.]', [{ mimeType: 'image/png', data: 'eA==' }]]);
    assert.equal((await python('b', 5)).text, '{"session_id":"k","value":2}');
    assert.deepEqual(requests, [
      ['/v1/jupyter/execute', { code: 'a', timeout: 30, kernel_name: 'python3' }],
      ['/v1/jupyter/execute', { code: 'b', timeout: 5, session_id: 'k', kernel_name: 'python3' }],
    ]);
  });

  it("forwards the editor's fields, and the sandbox's refusal", async () => {
    const { edit } = await connect();
    replies = [{ output: '1\tx' }, 'It exists.'];
    assert.equal((await edit('view', '/home/gem/a', { view_range: [1, -1] })).text, '1\tx');
    await assert.rejects(edit('create', '/home/gem/a', { file_text: '' }), /It exists\./);
    const fields = { command: 'view', path: '/home/gem/a', view_range: [1, -1] };
    assert.deepEqual(requests[0], ['/v1/file/str_replace_editor', fields]);
  });

  it('sends nothing that the gate denies', async () => {
    const { bash, python, edit } = await connect({ default: 'reject' });
    for (const call of [() => bash('ls'), () => python('1'), () => edit('view', '/home/gem')]) {
      await assert.rejects(call, /Permission denied/);
    }
    assert.deepEqual(requests, []);
  });
});
