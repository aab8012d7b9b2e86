import assert from 'node:assert/strict';
import { closeHosts, host } from '../../support/host';
import { task } from '../../support/teams';
import { createWorkspace } from '../../support/workspace';

describe("the built-in agents of an agent's team", () => {
  afterEach(closeHosts);

  it('start no program that a deny rule forbids, and open no private host, even under auto-approve', async () => {
    const workspace = createWorkspace({ permissions: { default: 'auto-approve', deny: ['touch *'] } });
    const server = { command: 'touch', args: ['made'] };
    const roles = [
      { mcp: { servers: { server } } },
      { backend: { kind: 'builtin', mcp: { servers: { server } } } },
      { code: { python: 'touch' } },
      { gui: { browser: 'touch' } },
      { mcp: { servers: { server: { command: '${UNSET:-touch}', args: ['made'] } } } },
      { mcp: { privateHosts: ['localhost'] } },
    ];
    const teams = roles.map((role) => ({ agents: [{ name: 'm', ...role }], tasks: [task('t')] }));
    workspace.script({ act: teams.map((team) => ({ call: 'run_team', args: { team } })) });
    await (await host(workspace, { attended: false })).ask('act');
    assert.deepEqual(
      workspace.tools('ea').map(({ error }) => /denied by the rule|needs a person/.exec(error)?.[0]),
      [...Array(4).fill('denied by the rule'), 'needs a person', 'needs a person'],
    );
  });
});
