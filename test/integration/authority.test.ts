import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { catalogue } from '../../src/controller/catalogue';
import { closeHosts, host, spawn } from '../support/host';
import { mcpClient } from '../support/mcp-client';
import { shellAgent, statusesOf, task } from '../support/teams';
import { createWorkspace } from '../support/workspace';

/** All that an agent can call. Whoever adds to this must first ask whether it approves, lands or changes policy. */
const WITHIN_AN_AGENTS_RIGHTS =
  /^(?:(?:get|list|read|memory|computer|slack)_\w+|(?:spawn|kill)_agent|send_input|update_agent_status|(?:create|delete|switch)_ea|(?:schedule|cancel)_event|log_justification|write_notes|(?:add|complete)_project|run_team|finish_task|supersede_change|run_outside_sandbox)$/;

const SHELL = { kind: 'process', command: 'sh' };

describe('who may do what', () => {
  afterEach(closeHosts);

  it('offers no approving, landing or change of policy over MCP, and refuses each that is called anyway', async () => {
    const workspace = createWorkspace();
    const { connection } = await host(workspace);
    const client = await mcpClient(workspace);
    try {
      const offered = (await client.listTools()).tools.map(({ name }) => name);
      assert.deepEqual(
        offered.filter((name) => !WITHIN_AN_AGENTS_RIGHTS.test(name)),
        [],
      );
      const reserved = catalogue.map(({ name }) => name).filter((name) => !offered.includes(name));
      for (const name of ['answer_request', 'approve_plan', 'trust_folder', 'set_mode', 'reset_budget', 'prune_runs'])
        assert.ok(reserved.includes(name), name);
      const agent = connection.controller.clientFor({ kind: 'agent', key: 0 });
      for (const name of reserved) {
        assert.match((await client.callTool({ name, arguments: {} })).content[0].text, /^Only a person/, name);
        await assert.rejects(agent.call(name, {}), /Only a person/, name);
      }
      assert.throws(() => agent.subscribe('org', { attending: true }, () => {}), /Only a person/);
    } finally {
      await client.close();
    }
  });

  it("lets no agent change the folder's or the user's settings without a person, even under auto-approve", async () => {
    const workspace = createWorkspace({ permissions: { default: 'auto-approve', allow: ['*'] } });
    const userFile = path.join(workspace.home, 'config.yaml');
    const before = fs.readFileSync(userFile, 'utf8');
    workspace.write('.cadre/config.yaml', '{}');
    fs.symlinkSync('.cadre', path.join(workspace.folder, 'notes'));
    const steps = ['.cadre/config.yaml', 'notes/config.yaml', userFile].flatMap((file) => [
      { write: file, text: 'x' },
      { run: `echo x >> ${file}` },
      { run: `echo x | tee ${file}` },
      { run: `rm ${file}` },
    ]);
    workspace.script({ act: [...steps, { run: 'echo x > other' }] });
    await (await host(workspace, { attended: false })).ask('act');
    assert.deepEqual(
      workspace.tools('ea').map(({ error }) => error),
      [...steps.map(() => 'denied'), undefined],
    );
    assert.deepEqual([workspace.read('.cadre/config.yaml'), fs.readFileSync(userFile, 'utf8')], ['{}', before]);
  });

  it("judges what an agent feeds the user's own command: as a task, as mail, on a schedule or in a team", async () => {
    const workspace = createWorkspace({
      backends: { shell: SHELL, line: { ...SHELL, args: ['-c'], input: 'argument' } },
      permissions: { default: 'auto-approve', deny: ['touch *'] },
    });
    const team = { agents: [{ name: 'm', backend: 'shell' }], tasks: [{ id: 't', description: 'touch made' }] };
    workspace.script({
      act: [
        spawn('a', 'touch made', { backend: 'shell' }),
        spawn('b', 'touch made', { backend: 'line' }),
        { call: 'send_input', args: { name: 'own', text: 'touch made' } },
        { call: 'schedule_event', args: { receiver: 'own', payload: 'touch made', delay_seconds: 1 } },
        { call: 'run_team', args: { team } },
        spawn('c', 'mkdir allowed', { backend: 'line' }),
      ],
    });
    const cadre = await host(workspace, { attended: false });
    await cadre.call('spawn_agent', { name: 'own', task: 'touch by-a-person', backend: 'shell' });
    await cadre.ask('act');
    const errors = workspace.tools('ea').map(({ error }) => error);
    for (const error of errors.slice(0, 4)) assert.match(error, /denied by the rule "touch \*"/);
    assert.match(errors[4], /needs a person/);
    assert.deepEqual(['made', 'by-a-person', 'allowed'].map(workspace.has), [false, true, true]);
  });

  it("puts the setup, verify and env of an agent's team to the gate, and not those of a person's", async () => {
    const workspace = createWorkspace({ permissions: { default: 'reject', allow: ['true'] } });
    workspace.commit();
    const mark = (name: string) => `touch ${workspace.stage}/${name}`;
    const plain = { name: 'm', backend: { kind: 'process', command: 'true', input: 'none' } };
    const base = { isolation: 'worktree', agents: [plain], tasks: [task('t')] };
    const extras = [
      { setup: mark('setup') },
      { verify: mark('verify') },
      { agents: [{ ...plain, backend: { ...plain.backend, env: { BASH_ENV: 'x' } } }] },
    ];
    workspace.script({ act: extras.map((extra) => ({ call: 'run_team', args: { team: { ...base, ...extra } } })) });
    const cadre = await host(workspace);
    await cadre.ask('act');
    const errors = workspace.tools('ea').map(({ error }) => error);
    assert.equal(errors.filter((error) => /is "reject"/.test(error)).length, 3, errors.join('\n'));

    const team = { ...base, ...extras[0], ...extras[1], agents: [shellAgent('m', 'touch work')] };
    const { run_id } = await cadre.call('run_team', { team });
    assert.deepEqual(statusesOf(await cadre.call('await_run', { run_id })), { t: 'completed' });
    assert.deepEqual(
      ['setup', 'verify'].map((name) => fs.existsSync(path.join(workspace.stage, name))),
      [true, true],
    );
  });

  it("lets no agent's team land by itself, or run with more leave than that agent has", async () => {
    const workspace = createWorkspace({ permissions: { allow: ['touch work'] } });
    workspace.commit();
    const agents = [
      { name: 'eager', backend: 'scripted', permission: 'auto-approve' },
      { name: 'maker', backend: { kind: 'process', command: 'touch', args: ['work'], input: 'none' } },
    ];
    const team = { agents, tasks: [task('a', 'eager')] };
    workspace.script({
      act: [
        { call: 'run_team', args: { team, permission: 'auto-approve' } },
        { call: 'run_team', args: { team } },
        {
          call: 'run_team',
          args: { team: { agents: agents.slice(1), tasks: [task('b')], isolation: 'worktree', land: 'auto' } },
        },
      ],
      'do a': [{ run: `touch ${workspace.stage}/unasked` }],
    });
    const cadre = await host(workspace, { attended: false });
    await cadre.ask('act');
    for (const { id } of (await cadre.call('list_runs', {})).runs) await cadre.call('await_run', { run_id: id });
    assert.match(workspace.tools('ea')[0].error, /Only a person may set "permission"/);
    assert.equal(workspace.log().find(({ tool }) => tool?.endsWith('unasked')).error, 'denied');
    assert.equal(workspace.has('work'), false);
  });
});
