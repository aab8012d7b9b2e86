import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { buffer, text } from 'node:stream/consumers';
import { setImmediate } from 'node:timers/promises';
import type { Launch } from '../../../src/system/child';
import { createProcesses } from '../../../src/system/guard/client';
import { isRunning } from '../../support/processes';
import { scratchDir } from '../../support/scratch';
import { until } from '../../support/until';
import { bash, bundle, processesForEachTest, stubbornTree, WITH_PTY } from './rig';

function controller(how: 'spawn' | 'terminal', launch: Launch): Launch {
  const args = [bundle('controller'), bundle('guard'), how, JSON.stringify(launch)];
  return {
    command: process.execPath,
    args,
    cwd: launch.cwd,
    env: { ...launch.env, ...WITH_PTY, TMPDIR: scratchDir() },
  };
}

describe('a guarded child', () => {
  const processes = processesForEachTest();
  const output = async (launch: Launch) => text((await processes().spawn(launch)).stdout);

  it('has its own streams, folder and exit code', async () => {
    const launch = bash('cat; pwd >&2; exit 3');
    const child = await processes().spawn(launch);
    const bytes = randomBytes(3_000_000);
    child.stdin.end(bytes);
    const [stdout, stderr, exit] = await Promise.all([buffer(child.stdout), text(child.stderr), child.exited]);
    assert.ok(stdout.equals(bytes));
    assert.deepEqual([stderr, exit], [`${launch.cwd}\n`, { code: 3, signal: null }]);
  });

  it("gets the environment given and its tag, and nothing of the guard's", async () => {
    const listing = await output({ command: '/usr/bin/env', args: [], cwd: '/', env: { ONLY: 'this' } });
    assert.match(listing, /^ONLY=this\nCADRE_TREES=[\w,]+\n$/);
  });

  it('keeps its output for a reader that comes after its exit', async () => {
    const child = await processes().spawn(bash('echo late; kill -USR1 $$'));
    assert.deepEqual(await child.exited, { code: null, signal: 'SIGUSR1' });
    assert.equal(await text(child.stdout), 'late\n');
  });

  it('is held back while its output is not read', async () => {
    const launch = bash('head -c 50000000 /dev/zero; touch finished');
    const child = await processes().spawn(launch);
    await until('the buffer to fill', () => child.stdout.readableLength >= child.stdout.readableHighWaterMark);
    assert.equal(await output(bash('ls', launch.cwd)), '');
    assert.equal((await buffer(child.stdout)).length, 50_000_000);
  });

  it("fails to start with the system's code, and the guard carries on", async () => {
    const launch = bash('echo fine');
    fs.writeFileSync(path.join(launch.cwd, 'plain'), '');
    await assert.rejects(processes().spawn({ ...launch, command: 'no-such-program' }), { code: 'ENOENT' });
    await assert.rejects(processes().spawn({ ...launch, command: './plain' }), { code: 'EACCES' });
    await assert.rejects(processes().spawn({ ...launch, args: ['\0'] }), { code: 'ERR_INVALID_ARG_VALUE' });
    assert.equal(await output(launch), 'fine\n');
  });

  it('exits while a descendant holds its pipes, which lives until end()', async () => {
    const child = await processes().spawn(bash('sleep 120 & echo $!'));
    const pid = Number(String(await once(child.stdout, 'data')));
    assert.deepEqual(await child.exited, { code: 0, signal: null });
    assert.ok(isRunning(pid));
    await child.end();
    assert.ok(!isRunning(pid));
    await child.end();
  });

  describe('whose input goes with its start', () => {
    const start = (script: string, stdin = '') => processes().spawn({ ...bash(script), stdin });

    it('gets that input, and has all its output delivered before its exit', async () => {
      const input = 'é😀\n'.repeat(300_000);
      const child = await start(String.raw`cat; printf '\377\0' >&2; exit 3`, input);
      const [stdout, stderr]: Buffer[][] = [[], []];
      child.stdout.on('data', (chunk) => stdout.push(chunk));
      child.stderr.on('data', (chunk) => stderr.push(chunk));
      assert.deepEqual(await child.exited, { code: 3, signal: null });
      await setImmediate();
      assert.ok(Buffer.concat(stdout).toString() === input);
      assert.deepEqual([...Buffer.concat(stderr)], [255, 0]);
    });

    it('need not read it', async () => {
      assert.equal(await text((await start('echo unread', 'x'.repeat(3_000_000))).stdout), 'unread\n');
    });

    it('exits while a descendant holds its pipes, which end() closes', async () => {
      const child = await start('sleep 120 & echo $!');
      const printed = text(child.stdout);
      assert.deepEqual(await child.exited, { code: 0, signal: null });
      await child.end();
      assert.ok(!isRunning(Number(await printed)));
    });

    it('has its output end when the guard dies', async () => {
      const child = await start('echo $PPID; exec sleep 120');
      process.kill(Number(String(await once(child.stdout, 'data'))), 'SIGKILL');
      assert.deepEqual([await text(child.stderr), (await child.exited).signal], ['', 'SIGKILL']);
      assert.ok(!isRunning(child.pid));
    });

    it("fails to start with the system's code", async () => {
      await assert.rejects(processes().spawn({ ...bash(''), command: 'no-such-program', stdin: '' }), {
        code: 'ENOENT',
      });
    });
  });

  it('is asked to stop before it is killed', async () => {
    const child = await processes().spawn(bash(`trap 'exit 9' TERM; echo ready; while :; do read -r; done`));
    await once(child.stdout, 'data');
    await child.end();
    assert.deepEqual(await child.exited, { code: 9, signal: null });
  });

  it('ends with all its descendants, and with nobody else', async () => {
    const [ended, spared] = [stubbornTree(), stubbornTree()];
    const [child] = await Promise.all([processes().spawn(ended.launch), processes().spawn(spared.launch)]);
    const [endedPids, sparedPids] = await Promise.all([ended.pids(), spared.pids()]);
    await child.end();
    assert.deepEqual(endedPids.filter(isRunning), []);
    assert.deepEqual(sparedPids.filter(isRunning), sparedPids);
    await processes().dispose();
    assert.deepEqual(sparedPids.filter(isRunning), []);
    await assert.rejects(processes().spawn(spared.launch), /shutting down/);
  });

  it('ends with the trees of a guard that it started', async () => {
    const tree = stubbornTree();
    const child = await processes().spawn(controller('spawn', tree.launch));
    const pids = await tree.pids();
    await child.end();
    assert.deepEqual(pids.filter(isRunning), []);
  });

  it('is ended by the client when the guard dies, and the next child gets a new guard', async () => {
    const guard = Number(await output(bash('echo $PPID')));
    const tree = stubbornTree();
    const child = await processes().spawn(tree.launch);
    const pids = await tree.pids();
    process.kill(guard, 'SIGKILL');
    assert.equal((await child.exited).signal, 'SIGKILL');
    assert.deepEqual(pids.filter(isRunning), []);
    assert.notEqual(Number(await output(bash('echo $PPID'))), guard);
  });

  it('is not left behind by a dispose during its start', async () => {
    await output(bash(''));
    const starting = processes().spawn(bash('exec sleep 120'));
    await setImmediate();
    await processes().dispose();
    assert.ok(!isRunning((await starting).pid));
  });

  it('fails to start, naming the guard, when that cannot run', async () => {
    const broken = createProcesses(path.join(scratchDir(), 'missing.js'));
    await assert.rejects(broken.spawn(bash('')), /guard process \(.*missing\.js\) ended with code 1/);
    await broken.dispose();
  });
});

describe('the guard', () => {
  const start = ({ command, args, cwd, env }: Launch) =>
    spawn(command, args, { cwd, env, detached: true, stdio: 'ignore' });
  const deaths = [
    ['spawn', 'SIGKILL', 'the controller'],
    ['spawn', 'SIGKILL', 'its process group'],
    ['spawn', 'SIGINT', 'its process group'],
    ['terminal', 'SIGKILL', 'its process group'],
  ] as const;
  for (const [how, signal, target] of deaths) {
    it(`ends a ${how === 'spawn' ? 'child' : 'terminal'}'s tree within 5 s of ${signal} to ${target}`, async () => {
      const tree = stubbornTree();
      const launch = controller(how, tree.launch);
      const { pid } = start(launch);
      assert.ok(pid);
      const pids = await tree.pids();
      process.kill(target === 'the controller' ? pid : -pid, signal);
      await until('the tree to end', () => !pids.some(isRunning), 5000);
      assert.deepEqual(fs.readdirSync(launch.env.TMPDIR ?? ''), []);
    });
  }

  it('lets its controller exit after dispose', async () => {
    assert.deepEqual(await once(start(controller('spawn', bash('exit 4'))), 'exit'), [4, null]);
  });
});
