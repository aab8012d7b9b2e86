import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { cadre, CLI } from '../../support/cli';
import { shellAgent, statusesOf, task, writeTeam } from '../../support/teams';
import { createWorkspace } from '../../support/workspace';

describe('a run on a disk that fills', () => {
  it('fails with that cause, reports nothing done that was not stored, and is resumed once there is room', async () => {
    const workspace = createWorkspace();
    // Each output fits in a file, and all of them together do not.
    const names = ['a', 'b', 'c', 'd', 'e'];
    const file = writeTeam(workspace, {
      agents: names.map((name) => shellAgent(name, `echo ${name} >> ran; seq 2500`, { input: 'none' })),
      tasks: names.map((name, index) => task(name, name, { dependsOn: names.slice(0, index).slice(-1) })),
    });
    // A limit on file size fails a write as a full disk does.
    const line = `trap '' XFSZ; ulimit -f 64; exec "$0" "$@"`;
    const options = { cwd: workspace.folder, env: workspace.env, encoding: 'utf8', timeout: 50_000 } as const;
    const full = spawnSync('sh', ['-c', line, process.execPath, CLI, 'run', file, '--json'], options);
    assert.equal(full.status, 1, full.stderr);
    const result = JSON.parse(full.stdout);
    assert.match(result.error, /cannot write.*journal.jsonl/);
    const reported = names.filter((name) => statusesOf(result)[name] === 'completed');
    assert.deepEqual(reported, ['a', 'b']);

    const resumed = await cadre(workspace, 'resume', '--json');
    assert.equal(resumed.code, 0, resumed.stderr);
    assert.equal(workspace.read('ran').replaceAll('\n', ''), 'abccde');
  });
});
