import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import type { Launch } from '../../../src/system/child';
import { isRunning } from '../../support/processes';
import { until } from '../../support/until';
import { bash, bundle, processesForEachTest, stubbornTree } from './rig';

describe('a program in a terminal', () => {
  const processes = processesForEachTest();
  async function open(launch: Launch, onChunk?: () => void) {
    let output = '';
    const child = await processes().spawnInTerminal(launch, { columns: 91, rows: 17 }, (data) => {
      output += data;
      onChunk?.();
    });
    return { child, output: () => output.replaceAll('\r\n', '\n') };
  }

  const table: [script: string, output: string, code: number][] = [
    ['test -t 0 -a -t 1 -a -t 2 && stty size', '17 91\n', 0],
    ['echo out; echo err >&2; exit 5', 'out\nerr\n', 5],
    ['cat <<E\n\t日本語 a!b\nE', '\t日本語 a!b\n', 0],
    [`printf '\\033]7777;x;000\\007\\033'; exit 9`, '\x1b]7777;x;000\x07\x1b', 9],
    ['kill -KILL $$', '', 137],
  ];
  for (const [script, expected, code] of table) {
    it(`gives the exact output and code of ${JSON.stringify(script)}`, async () => {
      const { child, output } = await open(bash(script));
      assert.deepEqual([await child.exited, output()], [{ code, signal: null }, expected]);
    });
  }

  it('loses no output to a slow reader', async () => {
    const stall = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 150);
    const { child, output } = await open(bash('seq 6000'), stall);
    await child.exited;
    assert.equal(output(), Array.from({ length: 6000 }, (_, index) => `${index + 1}\n`).join(''));
  });

  it('takes typing, a new size and Ctrl-C', async () => {
    const { child, output } = await open(bash('read -r name; echo "hi $name $(stty size)"; read -r'));
    child.resize({ columns: 50, rows: 10 });
    child.write('you\r');
    await until('the answer', () => output().includes('hi you 10 50'));
    child.write('\x03');
    assert.equal((await child.exited).code, 130);
  });

  it('leaves a background process running until end()', async () => {
    const { child, output } = await open(bash('sleep 120 & echo $!'));
    await child.exited;
    const pid = Number(output());
    assert.ok(isRunning(pid));
    await child.end();
    assert.ok(!isRunning(pid));
  });

  it('ends with all its descendants', async () => {
    const tree = stubbornTree();
    const { child } = await open(tree.launch);
    const pids = await tree.pids();
    await child.end();
    assert.deepEqual(pids.filter(isRunning), []);
    assert.equal((await child.exited).signal, 'SIGTERM');
  });

  it("fails to start with the system's code", async () => {
    await assert.rejects(open({ ...bash(''), command: 'no-such-program' }), { code: 'ENOENT' });
    await assert.rejects(open(bash('', '/no/such/folder')), { code: 'ENOENT' });
  });

  it('runs on pipes, with a warning, where node-pty does not load', () => {
    const launch = bash('test -t 1 || echo piped; echo err >&2; sleep 120 & exit 6');
    const args = [bundle('controller'), bundle('guard'), 'terminal', JSON.stringify(launch)];
    const { status, stdout, stderr } = spawnSync(process.execPath, args, { env: launch.env, encoding: 'utf8' });
    assert.deepEqual([status, stdout], [6, 'piped\r\nerr\r\n']);
    assert.match(stderr, /node-pty did not load/);
  });
});
