import assert from 'node:assert/strict';
import { EventEmitter } from 'node:events';
import { commandsAmong } from '../../../src/backends/acp/background-work';
import { withDefaults } from '../../../src/builtin/plugins/code/settings';
import { environmentSection } from '../../../src/builtin/plugins/code/prompt';
import { codeTools } from '../../../src/builtin/plugins/code/tools';
import { treeIn } from '../../../src/system/guard/windows-processes';
import { followConpty } from '../../../src/system/terminal/conpty';
import { until } from '../../support/until';

describe("an agent's processes on Windows", () => {
  const AT_START = [
    '4 0 1 ',
    '100 4 50 cmd.exe /d /s /c "npx.cmd --yes agent"',
    '104 100 51 \\??\\C:\\WINDOWS\\system32\\conhost.exe 0x4',
    '108 100 52 "C:\\Program Files\\nodejs\\node.exe" agent.js',
    '112 100 20 the child of an earlier process 100',
  ];
  const RELAY = [
    '120 108 60 C:\\Windows\\System32\\cmd.exe /d /c call "C:\\Users\\A B\\.cadre\\bin\\cadre.cmd" mcp-server',
    '124 120 61 "C:\\Code\\Code.exe" "C:\\Cadre\\dist\\cli.js" mcp-server',
    '128 120 61 \\??\\C:\\WINDOWS\\system32\\conhost.exe 0x4',
  ];
  const tree = (...lines: string[]) => treeIn(`${lines.join('\r\n')}\r\n`, 100);
  const commands = (...later: string[]) =>
    commandsAmong(tree(...AT_START, ...later), { atStart: tree(...AT_START), commandsLeaveGroup: true }).map(
      ({ pid }) => pid,
    );

  it('let it be parked while they are its own and those of the MCP server', () => {
    assert.deepEqual(
      tree(...AT_START).map(({ pid }) => pid),
      [100, 108],
    );
    assert.deepEqual(commands(...RELAY), []);
  });

  it('keep it from being parked while a command runs, or while Windows does not list them', () => {
    assert.deepEqual(commands('130 108 70 pwsh.exe -Command npm start', '134 130 71 node server.js'), [130, 134]);
    assert.equal(tree('Get-CimInstance : Access denied'), undefined);
  });
});

describe('a terminal on Windows', () => {
  /** Acts as node-pty does there: it has no pid at first, and tells of an exit only when the console has closed. */
  async function open() {
    const [events, done, shown] = [new EventEmitter(), [], []];
    const _agent = { exitCode: undefined, _conoutSocketWorker: { dispose: () => done.push('worker ended') } };
    const terminal = {
      ...{ pid: 0, _agent, write: (keys) => done.push(keys), kill: () => done.push('console closed') },
      ...{ onData: (listener) => events.on('data', listener), onExit: (listener) => events.on('exit', listener) },
    };
    const tree = { setRoot: (root) => done.push(root), end: async () => void done.push('tree ended') };
    setImmediate(() => (terminal.pid = 40));
    const child = await followConpty(terminal, tree, (data) => shown.push(data));
    assert.deepEqual(done.splice(0), [{ pid: 40, running: true }]);
    return { child, events, done, shown, agent: _agent };
  }

  it('tells of the exit while a server still holds the console, and frees everything after that server', async () => {
    const { child, events, done, agent } = await open();
    agent.exitCode = 3;
    assert.deepEqual([await child.exited, await child.isAtWork()], [{ code: 3, signal: null }, true]);
    const released = child.release();
    assert.deepEqual(done.splice(0), [{ pid: 40, running: false }]);
    events.emit('exit');
    await released;
    assert.deepEqual([done, await child.isAtWork()], [['console closed', 'worker ended', 'tree ended'], false]);
  });

  it("answers the console host's question unseen, and closes the console after the tree has ended", async () => {
    const { child, events, done, shown, agent } = await open();
    events.emit('data', '\x1b[1t\x1b[cHello');
    await until('an answer', () => done.length > 0);
    await child.end();
    agent.exitCode = 1;
    assert.deepEqual([shown, done], [['\x1b[1tHello'], ['\x1b[?1;0c', 'tree ended', 'console closed']]);
    await child.exited;
  });
});

describe("the built-in agent's prompt on Windows", () => {
  it('speaks of cmd.exe, and has no advice that works only in Bash', () => {
    const section = environmentSection(withDefaults({}), 'C:\\project', 'local', 'cmd.exe');
    const [{ description }] = codeTools('cmd.exe', () => assert.fail());
    assert.match(section, /start \/b npm start.*runs cmd\.exe/s);
    assert.match(description, /^Run a cmd\.exe command/);
    assert.doesNotMatch(section + description, /Bash|&& or ;|&$|exported/m);
  });
});
