import assert from 'node:assert/strict';
import { acpBackend } from '../../src/backends/acp/backend';
import { commandsAmong } from '../../src/backends/acp/background-work';
import { customPreset } from '../../src/backends/acp/presets/custom';
import type { Processes } from '../../src/system/child';
import { ask, Host, startProcesses } from '../support/acp-host';
import { until } from '../support/until';
import { createWorkspace, type Step } from '../support/workspace';

const WAIT = 'while [ ! -e stop ]; do sleep 0.1; done';
const OWN_SESSION = `perl -MPOSIX -e 'POSIX::setsid(); exec @ARGV' --`;

describe("an ACP agent's background work", () => {
  let processes: Processes;
  before(() => (processes = startProcesses()));
  after(() => processes.dispose());

  const steps: Record<string, Step> = {
    'its own command': { background: WAIT },
    'an orphan in a session of its own': { background: `${OWN_SESSION} sh -c '${WAIT}' &` },
  };
  for (const [what, step] of Object.entries(steps)) {
    it(`lasts as long as ${what}`, async () => {
      const workspace = createWorkspace();
      workspace.script({ Go: [step] });
      const backend = acpBackend(customPreset('Scripted', { ...workspace.backend, kind: 'acp' }));
      const conversation = await backend.open(new Host(processes, workspace.env).context({ cwd: workspace.folder }));
      await ask(conversation, 'Hello');
      assert.equal(await conversation.hasBackgroundWork(), false);
      await ask(conversation, 'Go');
      assert.equal(await conversation.hasBackgroundWork(), true);
      workspace.write('stop', '');
      await until('the work to end', async () => !(await conversation.hasBackgroundWork()));
      await conversation.dispose();
    });
  }

  it('includes what a command left behind in a terminal', async () => {
    const { folder: cwd, env, write } = createWorkspace();
    const launch = { command: 'sh', args: ['-c', `${OWN_SESSION} sh -c '${WAIT}' &`], cwd, env };
    const command = await processes.spawnInTerminal(launch, { columns: 80, rows: 24 }, () => undefined);
    await command.exited;
    assert.equal(await command.isAtWork(), true);
    write('stop', '');
    await until('the work to end', async () => !(await command.isAtWork()));
  });

  it('leaves out helpers that start late, but not what a waiting shell runs', () => {
    const member = (pid: number, parent: number, group: number, commandLine: string) => ({
      pid,
      parent,
      group,
      commandLine,
      started: 1,
    });
    const agent = member(10, 5, 10, 'agent');
    const members = [
      agent,
      member(11, 10, 11, 'node cli.js mcp-server'),
      member(12, 10, 10, '/bin/bash --norc -l'),
      member(13, 12, 10, 'npm run dev'),
      member(14, 10, 10, 'language-server'),
      member(15, 10, 15, 'bash -c make'),
      member(16, 1, 10, 'bash'),
    ];
    const commands = (commandsLeaveGroup: boolean) =>
      commandsAmong(members, { atStart: [agent], commandsLeaveGroup }).map(({ pid }) => pid);
    assert.deepEqual(commands(true), [13, 15, 16]);
    assert.deepEqual(commands(false), [13, 14, 15, 16]);
  });
});
