import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { stateDirOf } from '../../src/store/layout';
import { endCommands, serve } from '../support/cli';
import { closeHosts, host, spawn } from '../support/host';
import { descendantsOf } from '../support/processes';
import { runTeam, shellAgent, task } from '../support/teams';
import { createWorkspace } from '../support/workspace';

const under = (folder: string) => fs.readdirSync(folder, { recursive: true }).map((name) => path.join(folder, name));

/** The kinds of socket that these processes hold, going by Linux's tables. */
function socketKindsOf(pids: number[]): string[] {
  const held = pids.flatMap((pid) =>
    fs.readdirSync(`/proc/${pid}/fd`).flatMap((fd) => {
      const stats = fs.statSync(`/proc/${pid}/fd/${fd}`, { throwIfNoEntry: false });
      return stats?.isSocket() ? String(stats.ino) : [];
    }),
  );
  const inodeColumns = { unix: 6, tcp: 9, tcp6: 9, udp: 9, udp6: 9 };
  return Object.keys(inodeColumns).filter((kind) => {
    const table = fs.existsSync(`/proc/net/${kind}`) ? fs.readFileSync(`/proc/net/${kind}`, 'utf8') : '';
    return table.split('\n').some((row) => held.includes(row.trim().split(/\s+/)[inodeColumns[kind]]));
  });
}

describe('what Cadre exposes', () => {
  afterEach(() => Promise.all([closeHosts(), endCommands()]));

  it('is no network port, and no file that another user can read, whatever the umask', async () => {
    const workspace = createWorkspace({ permissions: { default: 'auto-approve' }, metrics: { spawn: true } });
    workspace.script({
      act: [
        spawn('w', 'fall'),
        { run: 'true' },
        { call: 'log_justification', args: { action: 'a', justification: 'b' } },
      ],
      fall: [{ crash: 'oh' }],
    });
    const umask = process.umask(0);
    const server = await serve(workspace).finally(() => process.umask(umask));
    await (await host(workspace)).ask('act');
    await runTeam(workspace, { agents: [shellAgent('loud', 'seq 300000')], tasks: [task('a')] });

    const pids = [server.child.pid, ...descendantsOf(server.child.pid).map(({ pid }) => pid)];
    if (process.platform === 'linux') assert.deepEqual(socketKindsOf(pids), ['unix']);
    const made = under(workspace.home).filter((file) => path.basename(file) !== 'config.yaml');
    for (const kind of [/\.sock$/, /crashes\/./, /output-/, /action_log/, /spawn.jsonl/])
      assert.match(made.join('\n'), new RegExp(kind, 'm'));
    assert.deepEqual(
      made.filter((file) => fs.lstatSync(file).mode & 0o077),
      [],
    );
  });

  it('is no secret from a failure, in its progress, its result, its log or its dumps', async () => {
    const secrets = [`sk-${'a1B2'.repeat(9)}`, 'hunter2', 'opensesame'];
    const leak = `${secrets[0]} at postgres://me:${secrets[1]}@db/x with MY_KEY=${secrets[2]}`;
    const workspace = createWorkspace({ permissions: { default: 'auto-approve', deny: ['curl *'] } });
    workspace.script({
      'do crash': [{ run: `echo ${leak}` }, { run: `curl ${leak}` }, { crash: leak }],
      'do fail': [{ fail: leak }],
    });
    const { stderr, result } = await runTeam(workspace, {
      agents: [
        { name: 'a', backend: 'scripted' },
        shellAgent('p', 'echo "$SAID"; echo "$SAID" >&2; exit 1', { env: { SAID: leak } }),
      ],
      tasks: [task('crash', 'a'), task('fail', 'a'), task('exit', 'p')],
    });
    const dumps = under(path.join(stateDirOf(workspace.home, workspace.folder), 'crashes')).map((file) =>
      fs.readFileSync(file, 'utf8'),
    );
    assert.equal(dumps.length, 1);
    for (const text of [stderr, ...result.tasks.map(({ error }) => error), ...dumps]) {
      assert.match(text, /\[redacted\]/);
      assert.deepEqual(
        secrets.filter((secret) => text.includes(secret)),
        [],
        text,
      );
    }
  });
});
