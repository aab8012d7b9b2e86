import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { stateDirOf } from '../../src/store/layout';
import { cadre as cli, endCommands, serve } from '../support/cli';
import { closeHosts, host } from '../support/host';
import { descendantsOf, isRunning } from '../support/processes';
import { scratchDir } from '../support/scratch';
import { shellAgent, task } from '../support/teams';
import { until } from '../support/until';
import { createWorkspace } from '../support/workspace';

const STUBBORN = (name: string) => `trap '' TERM HUP; touch ${name}; exec sleep 60`;

/** A host with a task, and a command in a terminal, that end only by SIGKILL. */
async function busyHost() {
  const workspace = createWorkspace({ permissions: { default: 'auto-approve' } });
  workspace.script({ act: [{ run: STUBBORN('in-terminal') }] });
  const server = await serve(workspace);
  const cadre = await host(workspace);
  await cadre.say('act');
  await cadre.call('run_team', { team: { agents: [shellAgent('m', STUBBORN('in-task'))], tasks: [task('a')] } });
  await until('both to run', () => workspace.has('in-terminal') && workspace.has('in-task'));
  return { workspace, server, started: descendantsOf(server.child.pid) };
}

describe("a killed controller's processes", () => {
  afterEach(() => Promise.all([closeHosts(), endCommands()]));

  for (const guardToo of [false, true]) {
    it(`are gone before the next one does anything${guardToo ? ', even if its guard was killed with it' : ''}`, async () => {
      const { workspace, server, started } = await busyHost();
      server.child.kill('SIGSTOP');
      if (guardToo) process.kill(started.find(({ command }) => command.includes('guard.js')).pid, 'SIGKILL');
      server.child.kill('SIGKILL');
      await server.done;
      const next = await host(workspace);
      assert.deepEqual(
        started.filter(({ pid }) => isRunning(pid)),
        [],
      );
      await next.close();
      assert.deepEqual(fs.readdirSync(path.join(stateDirOf(workspace.home, workspace.folder), 'running')), []);
    });
  }

  it('are not mistaken for those of a living one, whose state was copied', async () => {
    const { workspace, started } = await busyHost();
    const copy = scratchDir();
    const [from, to] = [workspace.home, copy].map((home) => path.join(stateDirOf(home, workspace.folder), 'running'));
    fs.cpSync(from, to, { recursive: true });
    assert.equal((await cli({ ...workspace, env: { ...workspace.env, CADRE_HOME: copy } }, 'list')).code, 0);
    assert.deepEqual(fs.readdirSync(to), []);
    assert.equal(started.filter(({ pid, command }) => command === 'sleep 60' && isRunning(pid)).length, 2);
  });
});
