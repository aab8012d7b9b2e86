import assert from 'node:assert/strict';
import { load } from 'js-yaml';
import { cadre, endCommands } from '../../support/cli';
import { spawn } from '../../support/host';
import { isRunning } from '../../support/processes';
import { runTeam, shellAgent, statusesOf, task, writeTeam } from '../../support/teams';
import { createWorkspace } from '../../support/workspace';

const scripted = (name: string, more = {}) => ({
  name,
  backend: 'scripted',
  systemPrompt: `You are the worker "${name}".`,
  ...more,
});
const context = (used: number, more = {}) => ({ update: { sessionUpdate: 'usage_update', used, size: 9000, ...more } });
const say = (value: unknown) => [{ say: JSON.stringify(value) }];

describe("a team's ACP members", () => {
  afterEach(endCommands);

  it('keep one conversation for all their tasks, and end with the run', async () => {
    const workspace = createWorkspace();
    workspace.write('sub/a.txt', 'text');
    workspace.script({
      'do a': [context(100), { say: 'Looking.' }, { read: 'a.txt' }, { say: 'Found ' }, { say: 'it.' }],
      'do b': [context(130)],
      'do c': [context(500), { tokens: [7, 3] }],
    });
    const coder = scripted('coder', { backend: { ...workspace.backend, cwd: 'sub' }, model: 'ignored/model' });
    const { by, result } = await runTeam(workspace, { agents: [coder], tasks: [task('a'), task('b'), task('c')] });
    const [opened, ...others] = workspace.log('coder').filter((event) => event.opened);
    assert.deepEqual(
      [opened.systemPrompt, opened.cwd, others],
      ['You are the worker "coder".', `${workspace.folder}/sub`, []],
    );
    assert.deepEqual(workspace.prompts('coder'), ['do a', 'do b', 'do c']);
    assert.equal(by.a.output, 'Looking.\n\nFound it.');
    assert.deepEqual(
      by.a.toolCalls.map(({ toolName, status }) => [toolName, status]),
      [['Read a.txt', 'completed']],
    );
    assert.deepEqual(
      result.tasks.map(({ tokenUsage }) => Object.values(tokenUsage)),
      [
        [100, 0],
        [30, 0],
        [7, 3],
      ],
    );
    assert.deepEqual(result.tokenUsage, { input_tokens: 137, output_tokens: 3 });
    assert.equal('costUsd' in result, false);
    assert.equal(isRunning(opened.pid), false);
  });

  it('complete when they run out of tokens, fail when they refuse, and start afresh after a crash', async () => {
    const workspace = createWorkspace();
    workspace.script({
      'do long': [{ end: 'max_tokens' }],
      'do many': [{ end: 'max_turn_requests' }],
      'do no': [{ end: 'refusal' }],
      'do die': [{ say: 'Half' }, { crash: 'boom' }],
    });
    const tasks = [task('long'), task('many'), task('no'), task('die', undefined, { maxRetries: 1, retryDelayMs: 0 })];
    const { result, by } = await runTeam(workspace, { agents: [scripted('a')], tasks });
    assert.deepEqual(
      result.tasks.map(({ status, budgetExceeded }) => `${status} ${budgetExceeded}`),
      ['completed true', 'completed true', 'failed false', 'failed false'],
    );
    assert.deepEqual([by.die.output, by.die.attempts], ['Half', 2]);
    assert.match(by.die.error, /code 3.*boom/s);
  });

  it('follow their own permission and then --permission, but never pass a deny rule', async () => {
    const workspace = createWorkspace({ permissions: { deny: ['touch never'] } });
    const names = ['yes', 'no', 'unset'];
    workspace.script(
      Object.fromEntries(names.map((name) => [`do ${name}`, [{ run: `touch ${name}` }, { run: 'touch never' }]])),
    );
    const agents = [
      scripted('yes', { permission: 'auto-approve' }),
      scripted('no', { backend: { ...workspace.backend, permission: 'reject' } }),
      scripted('unset'),
    ];
    const team = { agents, tasks: names.map((name) => task(name, name)) };
    const made = () => [...names, 'never'].filter(workspace.has);
    assert.match((await runTeam(workspace, team)).stderr, /unset: \[denied\] touch unset: .*--permission auto-approve/);
    assert.deepEqual(made(), ['yes']);
    await runTeam(workspace, team, '--permission', 'auto-approve');
    assert.deepEqual(made(), ['yes', 'unset']);
  });

  it('finish a task that they delegated only after the reports', async () => {
    const workspace = createWorkspace();
    workspace.script({
      'do a': [spawn('junior', 'help'), { tokens: [1, 0] }, { say: 'Delegated.' }],
      help: [{ tokens: [10, 0] }],
      'Report from junior': [{ say: 'Really done.' }],
    });
    const { by } = await runTeam(workspace, { agents: [scripted('lead')], tasks: [task('a')] });
    assert.deepEqual([by.a.output, by.a.tokenUsage.input_tokens], ['Really done.', 11]);
    assert.deepEqual(workspace.log('ea'), []);
  });

  it('share memory with processes, with author and time', async () => {
    const workspace = createWorkspace();
    workspace.script({ 'do a': [{ call: 'memory_set', args: { key: 'port', value: '8080' } }, { say: 'Set.' }] });
    const team = {
      agents: [scripted('writer'), shellAgent('reader', 'cadre call memory_list')],
      tasks: [task('a', 'writer'), task('b', 'reader', { dependsOn: 'a' })],
    };
    const { entries } = JSON.parse((await runTeam(workspace, team)).by.b.output);
    assert.deepEqual(
      entries.map(({ at, ...entry }) => ({ ...entry, at: at > 0 })),
      [
        { key: 'port', value: '8080', author: 'writer', at: true },
        { key: 'task:a:result', value: 'Set.', author: 'writer', at: true },
      ],
    );
    assert.match((await runTeam(workspace, { ...team, sharedMemory: false })).by.b.error, /sharedMemory: false/);
  });

  for (const [budget, standing] of [
    [{ maxTokenBudget: 100 }, /135 of 100 tokens/],
    [{ maxCostBudget: 1 }, /\$1.35 of \$1/],
  ] as const) {
    it(`are warned at 80% of ${Object.keys(budget)[0]}, and start nothing past it`, async () => {
      const workspace = createWorkspace();
      const ids = ['a', 'b', 'c', 'd'];
      workspace.script(
        Object.fromEntries(
          ids.map((id, n) => [
            `do ${id}`,
            [context(1, { cost: { amount: 0.45 * (n + 1), currency: 'USD' } }), { tokens: [40, 5] }],
          ]),
        ),
      );
      const { code, result, stderr } = await runTeam(workspace, {
        ...budget,
        agents: [scripted('w')],
        tasks: ids.map((id) => task(id)),
      });
      assert.deepEqual([code, result.budgetExceeded], [1, true]);
      assert.deepEqual(statusesOf(result), { a: 'completed', b: 'completed', c: 'completed', d: 'skipped' });
      assert.match(result.error, standing);
      assert.equal(stderr.match(/Warning: The run has used 80% of its budget: (90|\$0.9) of/g).length, 1);
    });
  }

  it('are not held back by a budget if they report nothing, and the run says what it cannot count', async () => {
    const workspace = createWorkspace();
    workspace.script({ 'do b': [{ tokens: [1, 0] }] });
    const { code, result } = await runTeam(workspace, {
      maxTokenBudget: 10,
      maxCostBudget: 1,
      agents: [scripted('silent'), scripted('free')],
      tasks: [task('a', 'silent'), task('b', 'free')],
    });
    assert.equal(code, 0);
    assert.deepEqual(result.warnings, ['"free" reports no cost, so maxCostBudget does not count it.']);
  });
});

describe('the coordinator', () => {
  afterEach(endCommands);
  const agents = [
    { ...shellAgent('upper', 'head -1 | tr a-z A-Z'), description: 'Shouts text.' },
    shellAgent('bad', 'false'),
  ];
  const plan = [task('a', 'upper'), task('b', 'upper', { dependsOn: ['a'] })];

  it('plans from the goal and the roster, repairs its plan once, and writes the final answer', async () => {
    const workspace = createWorkspace();
    workspace.script({
      'Plan the tasks': say([task('a', 'nobody')]),
      'not a valid plan': [{ call: 'list_agents' }, ...say(plan), { tokens: [5, 1] }],
      'Write the final answer': [{ say: 'Shouted.' }],
    });
    const { result } = await runTeam(workspace, { coordinator: scripted('lead'), agents }, '--goal', 'Be loud');
    const [planning, repair, final] = workspace.prompts('lead');
    assert.match(planning, /Be loud.*"upper": Shouts text/s);
    assert.match(repair, /"nobody", who is not in the team/);
    assert.match(final, /Task "a": completed.*DO A.*Task "b": completed.*DO B/s);
    assert.deepEqual([result.output, result.tokenUsage], ['Shouted.', { input_tokens: 5, output_tokens: 1 }]);
  });

  it('fails the run after a second invalid plan', async () => {
    const workspace = createWorkspace();
    const { code, result } = await runTeam(workspace, { agents }, '--goal', 'Be loud');
    assert.deepEqual([code, result.tasks, workspace.log().filter(({ prompt }) => prompt).length], [1, [], 2]);
    assert.match(result.error, /invalid twice. It holds no JSON array/);
  });

  it('may be a process, and hears of failures', async () => {
    const workspace = createWorkspace();
    workspace.write('plan.json', JSON.stringify([task('a', 'bad')]));
    const coordinator = shellAgent(
      'lead',
      'p=$(cat); case "$p" in Plan*) cat plan.json;; *) echo "$p" | grep "^## Task";; esac',
    );
    const { code, result } = await runTeam(workspace, { coordinator, agents }, '--goal', 'g');
    assert.deepEqual([code, result.output], [1, '## Task "a": failed']);
  });

  it('prints with --plan-only a team file that runs as it is', async () => {
    const workspace = createWorkspace();
    workspace.script({ 'Plan the tasks': say(plan) });
    const { code, stdout } = await cadre(
      workspace,
      'run',
      writeTeam(workspace, { agents }),
      '--goal',
      'Be loud',
      '--plan-only',
    );
    assert.equal(code, 0);
    assert.deepEqual(load(stdout), { name: 'team', goal: 'Be loud', agents, tasks: plan });
    workspace.write('planned.yaml', stdout);
    assert.equal((await cadre(workspace, 'run', 'planned.yaml')).stdout, 'DO B\n');
    assert.equal(workspace.log().filter(({ prompt }) => prompt).length, 1);
  });
});
