import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { calls, says, startModel } from '../../support/builtin-model';
import { HOUR, TestClock } from '../../support/clock';
import { gates, withCluster } from '../../support/cluster';
import { pursue } from '../../support/goals';
import { spawn } from '../../support/host';
import { hostRepository } from '../../support/landing';
import { allGone } from '../../support/processes';
import { teamOf } from '../../support/repository';
import { scratchDir } from '../../support/scratch';
import { until } from '../../support/until';
import type { Step } from '../../support/workspace';

const costs = (amount: number): Step => ({
  update: { sessionUpdate: 'usage_update', used: 100, size: 1000, cost: { amount, currency: 'USD' } },
});

describe('an agent on a runner', function () {
  this.timeout(120_000);
  const shared = withCluster();
  let number = 0;

  /** A window whose workers run on runners. Each test's workers have names of their own, since the model's log is shared. */
  async function open(settings = {}, files = {}, overrides = {}) {
    const { cluster } = shared;
    const repository = cluster.repository(files, {
      agent: { default: 'scripted', runOn: 'remote' },
      landing: { land: 'auto' },
      ...settings,
    });
    const window = await hostRepository(repository, overrides);
    const name = `worker-${++number}`;
    const hire = (steps: Step[], more = {}) => {
      cluster.model.script({ [`Job of ${name}.`]: steps });
      return window.call('spawn_agent', { name, task: `Job of ${name}.`, ...more });
    };
    const report = () => until('its report', () => repository.prompts('ea').find((prompt) => prompt.includes(name)));
    return { cluster, model: cluster.model, repository, window, name, hire, report };
  }

  it('has a live chat, a terminal, a status, a cost and the name of its runner', async () => {
    const { cluster, model, repository, window, name, hire, report } = await open();
    await hire([
      { think: 'Where to begin? ' },
      { run: 'echo from $CADRE_RUNNER' },
      { write: 'new.txt', text: 'New.\n' },
      { call: 'update_agent_status', args: { status: 'Half way' } },
      costs(0.25),
      { waitFor: name },
      { tokens: [700, 30] },
      { say: 'Done over there.' },
    ]);
    assert.equal((await window.becomes(name, 'queued')).isRemote, true);
    await cluster.addRunner('far');
    await until('its cost', () => window.agent(name).spend.costUsd === 0.25);
    const { runner, status, health, workdir, key } = window.agent(name);
    assert.deepEqual({ runner, status, health }, { runner: 'far', status: 'Half way', health: 'running' });
    const chat = JSON.stringify(await window.chat(name));
    for (const text of ['Where to begin?', 'from far', 'new.txt']) assert.ok(chat.includes(text), text);
    assert.ok(!chat.includes('/runners/') && chat.includes(workdir), chat);
    window.client.subscribe('terminal', { agent: key }, ({ data }) => assert.match(data, /from far/)).dispose();
    const listed = await until('the list of runners', () =>
      window.mirror.overview.remote.runners.find(({ busy }) => busy === 1),
    );
    assert.deepEqual([listed.name, listed.slots, listed.backends], ['far', 1, ['scripted']]);

    model.signal(name);
    assert.match(await report(), /Done over there/);
    assert.equal(repository.read('new.txt'), 'New.\n');
    assert.deepEqual(window.agent(name).spend, { inputTokens: 700, outputTokens: 30, costUsd: 0.25 });
  });

  it('asks in the one inbox, and is held to the rules of both machines and to where its links lead', async () => {
    const permissions = { default: 'ask', allow: ['ln *'], deny: ['rm *'] };
    const { cluster, model, window, name, hire, report } = await open({ permissions });
    const far = await cluster.addRunner('far', { settings: { permissions: { deny: ['curl *'] } } });
    await hire([
      { run: 'touch asked' },
      { run: 'rm README.md' },
      { run: 'curl --version' },
      { write: 'first.txt', text: '1\n' },
      { write: 'second.txt', text: '2\n' },
      { run: `ln -s ${far.home} out` },
      { write: 'out/escaped.txt', text: '3\n' },
      { say: 'Over.' },
    ]);
    const answer = async (title: RegExp, choice: string) => {
      const request = await until(`a request for ${title}`, () =>
        [...window.mirror.requests.values()].find((each) => title.test(each.title)),
      );
      await window.call('answer_request', { id: request.id, answer: choice });
      return request;
    };
    await answer(/touch asked/, 'once');
    await answer(/first.txt/, 'always');
    assert.match((await answer(/escaped.txt/, 'deny')).reason, /outside/);
    assert.match(await report(), /It was denied:\n- rm README.md.*\n- curl --version/);
    assert.deepEqual(
      model.tools(name).map(({ error }) => error ?? 'ran'),
      ['ran', 'denied', 'denied', 'ran', 'ran', 'ran', 'denied'],
    );
    assert.ok(!fs.existsSync(path.join(far.home, 'escaped.txt')));
  });

  it("works in the runner's sandbox by default, where its tests run too, and asks about a host", async () => {
    const verify = 'test ! -e check.sh || sh check.sh';
    const { cluster, model, window, name, hire } = await open({
      permissions: {},
      landing: { land: 'auto', verify, verifyOn: 'remote' },
    });
    const far = await cluster.addRunner('far');
    const escape = `touch ${far.home}/escaped 2>/dev/null; test ! -e ${far.home}/.cadre/config.yaml`;
    await hire([
      { run: escape },
      { run: 'curl -s -o /dev/null -w "%{http_code}" http://unlisted.invalid' },
      { write: 'check.sh', text: `${escape}\n` },
      { say: 'Over.' },
    ]);
    const request = await window.request(name);
    assert.deepEqual(
      [request.action, window.agent(name).sandbox],
      [{ kind: 'host', name: 'unlisted.invalid' }, { isConfined: true }],
    );
    await window.call('answer_request', { id: request.id, answer: 'deny' });
    assert.equal((await window.reaches(name, 'landed')).verified, true);
    assert.deepEqual(
      model
        .tools(name)
        .slice(0, 2)
        .map(({ result }) => [result.exitCode, result.output]),
      [
        [0, ''],
        [0, '403'],
      ],
    );
    assert.ok(!fs.existsSync(path.join(far.home, 'escaped')));
  });

  it('gets mail and a failed test in the same conversation, on the runner that has it', async () => {
    const { cluster, model, repository, window, name, hire } = await open({
      landing: { land: 'auto', verify: '! ls broken' },
    });
    await Promise.all([cluster.addRunner('a'), cluster.addRunner('b')]);
    model.script({
      'One more thing.': [{ run: 'echo $CADRE_RUNNER >> where' }],
      '`! ls broken`': [{ run: 'rm broken; echo $CADRE_RUNNER >> where' }],
    });
    await hire([{ run: 'touch broken; echo $CADRE_RUNNER > where' }, { waitFor: name }, { say: 'First.' }]);
    await model.waiting(name, name);
    await window.say('One more thing.', name);
    model.signal(name);
    await window.reaches(name, 'landed');
    assert.match(repository.read('where'), /^(\w\n)\1\1$/);
    assert.deepEqual(
      model.log(name).flatMap(({ opened }) => opened ?? []),
      ['new', 'loaded', 'loaded'],
    );
  });

  it('is told its task again when another runner has to take its next turn', async () => {
    const { cluster, model, window, name, hire, report } = await open();
    const a = await cluster.addRunner('a');
    await hire([{ think: 'Hm. ' }, { say: 'My first answer.' }]);
    await report();
    await a.kill();
    await cluster.addRunner('b');
    await window.say('And now?', name);
    const { preface, prompt } = await until('its next turn', () => model.log(name).filter((event) => event.prompt)[1]);
    assert.match(`${preface} ${prompt}`, new RegExp(`Job of ${name}[^]*My first answer[^]*And now`));
  });

  it('is told that its edits are gone when its turn starts again in the same conversation', async () => {
    const { cluster, model, window, name, hire, report } = await open();
    const first = await cluster.addRunner('a');
    await hire([{ say: 'My first answer.' }]);
    await report();
    model.script({ [`Go on, ${name}.`]: [{ waitFor: name }] });
    await window.say(`Go on, ${name}.`, name);
    await model.waiting(name, name);
    await first.kill();
    await cluster.addRunner('a', { variables: { HOME: first.home } });
    const prompts = await until(
      'the turn to start again',
      () =>
        model.log(name).filter(({ prompt }) => prompt).length === 3 && model.log(name).filter(({ prompt }) => prompt),
    );
    assert.equal(prompts[1].preface, undefined);
    assert.match(prompts[2].preface, /the edits that you made in it are gone/);
  });

  it("leaves nothing of a lost runner's work, though that was sent for a worker", async () => {
    const { cluster, model, repository, window, name, hire, report } = await open();
    const a = await cluster.addRunner('a');
    await hire([
      { write: 'half.txt', text: 'Half.\n' },
      { call: 'spawn_agent', args: { name: 'no such name' } },
      { waitFor: name },
    ]);
    await model.waiting(name, name);
    assert.ok(fs.existsSync(path.join(window.agent(name).workdir, 'half.txt')));
    model.script({ [`Job of ${name}.`]: [{ say: 'There is nothing to do.' }] });
    await a.kill();
    await cluster.addRunner('b');
    assert.match(await report(), /There is nothing to do/);
    assert.equal(repository.has('half.txt'), false);
  });

  it('takes no turn on a runner without a sandbox, once it has worked in one', async () => {
    const { cluster, window, name, hire, report } = await open({ permissions: {} });
    const a = await cluster.addRunner('a');
    await hire([{ write: 'new.txt', text: 'New.\n' }]);
    await report();
    a.child.kill('SIGTERM');
    await a.exited;
    const bin = scratchDir();
    fs.writeFileSync(path.join(bin, 'bwrap'), '#!/bin/sh\nexit 1\n', { mode: 0o755 });
    await cluster.addRunner('bare', { variables: { PATH: `${bin}:/usr/bin:/bin:/usr/sbin` } });
    await window.say('And now?', name);
    assert.match(
      (await window.becomes(name, 'error')).hold.message,
      /On the runner bare: Code that a sandboxed agent has written runs only in a sandbox/,
    );
  });

  it('is not taken for silent while the Temporal server is away', async () => {
    const clock = new TestClock();
    const { cluster, model, repository, window, name, hire } = await open(
      { limits: { silentSeconds: 4 } },
      {},
      { clock },
    );
    await cluster.addRunner('a');
    await hire([{ run: `until [ -e ${model.stage}/${name} ]; do echo .; sleep 0.2; done; touch done` }]);
    await until('its command', async () => (await window.chat(name)).some(({ kind }) => kind === 'tool'));
    await cluster.killServer();
    await clock
      .advance(HOUR)
      .then(() => until('it to seem quiet', () => window.agent(name).quietSince))
      .finally(() => cluster.startServer());
    fs.writeFileSync(path.join(model.stage, name), '');
    await window.reaches(name, 'landed');
    assert.deepEqual([repository.has('done'), model.prompts(name).length], [true, 1]);
  });

  it('resolves a conflict with work that has landed meanwhile', async () => {
    const { cluster, model, repository, window, name, hire } = await open(
      {},
      { 'list.txt': 'first\n', 'gone/old.txt': 'Old.\n' },
    );
    await cluster.addRunner('a');
    model.script({ 'Resolve every conflict': [{ run: "sed -i '/^[<=>]/d' list.txt" }] });
    await hire([
      { run: 'echo mine >> list.txt; rm -r gone; ln -s list.txt link; echo : > run.sh; chmod +x run.sh' },
      { waitFor: name },
    ]);
    await model.waiting(name, name);
    repository.commit({ 'list.txt': 'first\ntheirs\n' });
    model.signal(name);
    await window.reaches(name, 'landed');
    assert.equal(repository.read('list.txt'), 'first\nmine\ntheirs\n');
    assert.deepEqual(repository.lines('ls-files', '--format=%(objectmode) %(path)'), [
      '100644 README.md',
      '120000 link',
      '100644 list.txt',
      '100755 run.sh',
    ]);
  });

  it('starts a worker from its files as they are, and gets that work back', async () => {
    const { cluster, model, repository, window, name, hire } = await open();
    await cluster.addRunner('a', { slots: 2 });
    model.script({
      'Copy the plan.': [{ run: 'cp plan.txt copy.txt' }, { say: 'Copied it.' }],
      'Copied it.': [{ run: 'cat copy.txt > seen.txt' }],
    });
    await hire([
      { write: 'plan.txt', text: 'The plan.\n' },
      spawn(`${name}-child`, 'Copy the plan.'),
      { write: 'later.txt', text: 'Later.\n' },
    ]);
    await window.reaches(name, 'landed');
    assert.deepEqual(['seen.txt', 'later.txt'].map(repository.read), ['The plan.\n', 'Later.\n']);
  });

  it('is placed on a runner by the EA, and its change joins the goal', async () => {
    const { cluster, model, repository, window } = await open({
      agent: { default: 'scripted' },
      landing: { verify: 'true' },
    });
    await cluster.addRunner('far');
    model.script({ 'Say where.': [{ run: 'echo $CADRE_RUNNER > where' }] });
    repository.script({ 'Do it elsewhere.': [spawn('placed', 'Say where.', { run_on: 'remote' })] });
    const goal = await pursue(window, 'Do it elsewhere.');
    assert.deepEqual(
      [goal.status, goal.verified, repository.git('show', `${goal.branch}:where`)],
      ['ready', true, 'far'],
    );
  });

  it('stops at Stop, with its files kept and nothing landed', async () => {
    const { cluster, model, repository, window, name, hire } = await open();
    await cluster.addRunner('a');
    await hire([{ write: 'half.txt', text: 'Half.\n' }, { background: 'sleep 600' }, { waitFor: 'never' }]);
    const { pid } = await model.waiting(name, 'never');
    await window.becomes(name, 'running');
    await window.call('stop_agent', { name });
    await allGone([pid, model.log(name).find((event) => event.background).background]);
    const { branch } = await window.reaches(name, 'stopped');
    assert.deepEqual([repository.git('show', `${branch}:half.txt`), repository.has('half.txt')], ['Half.', false]);
  });

  it('says that it is blocked while Cadre is closed, and is paid for once', async () => {
    const { cluster, model, repository, window, name, hire, report } = await open();
    const far = await cluster.addRunner('far');
    await hire([
      ...[{ write: 'half.txt', text: 'Half.\n' }, costs(1), { waitFor: name }, costs(1.5)],
      ...[{ call: 'finish_task', args: { status: 'blocked' } }, { say: 'Which database?' }],
    ]);
    await until('its first cost', () => window.agent(name)?.spend.costUsd === 1);
    await window.close();
    model.signal(name);
    await until('the turn to end', () => far.said().includes(': finished'));

    const next = await hostRepository(repository);
    await next.call('resume_interrupted', {});
    assert.match(await report(), /It is blocked[^]*Which database\?/);
    assert.deepEqual(
      [next.agent(name).spend.costUsd, model.prompts(name).length, repository.has('half.txt')],
      [1.5, 1, false],
    );
  });

  it('keeps to its budget while Cadre is closed', async () => {
    const { cluster, model, repository, window, name, hire } = await open({ limits: { maxCostBudget: 2 } });
    const far = await cluster.addRunner('far');
    await hire([{ waitFor: name }, costs(3), { run: 'sleep 600' }, { run: 'echo more' }]);
    await model.waiting(name, name);
    await window.close();
    model.signal(name);
    await until('the turn to end', () => far.said().includes(': finished'));
    assert.ok(!model.tools(name).some(({ tool }) => tool === 'echo more'));

    const next = await hostRepository(repository);
    await next.call('resume_interrupted', {});
    await until('its cost', () => next.agent(name).spend.costUsd === 3);
  });

  it('is ended on its runner when it is killed after Cadre was closed', async () => {
    const { cluster, model, repository, window, name, hire } = await open();
    await cluster.addRunner('far');
    await hire([{ waitFor: 'never' }]);
    const { pid } = await model.waiting(name, 'never');
    await window.close();
    await (await hostRepository(repository)).call('kill_agent', { name });
    await allGone([pid]);
    await cluster.noRefsLeft();
  });

  it("counts a task's timeout from when a runner begins it", async () => {
    const { cluster, window } = await open();
    const gate = gates(cluster);
    await cluster.addRunner('far');
    const slow = { run: gate.line('slow'), timeoutSeconds: 3 };
    const { tasks } = await (await window.run(teamOf({ a: slow, b: slow }, { runOn: 'remote' }))).ended();
    assert.deepEqual(
      tasks.map(({ error }) => error),
      ['It timed out after 3 s.', 'It timed out after 3 s.'],
    );
    assert.equal(gate.starts('slow').length, 2);
  });

  it("runs the built-in agent with the runner's key, and stops it at the team's budget", async () => {
    const { cluster, repository, window } = await open();
    const model = await startModel();
    try {
      const key = 'only-the-runner-has-this';
      await cluster.addRunner('far', { variables: { MODEL_API_KEY: key }, ports: [Number(new URL(model.url).port)] });
      const agent = {
        name: 'own',
        model: { provider: 'openai-compatible', id: 'tiny', baseURL: `${model.url}/v1`, apiKeyEnv: 'MODEL_API_KEY' },
      };
      const team = {
        runOn: 'remote',
        land: 'auto',
        agents: [agent],
        tasks: [{ id: 'write', description: 'Write it.' }],
      };
      model.script(
        calls('execute_bash', { command: 'echo $CADRE_RUNNER > where' }),
        calls('finish_task', { status: 'done', commit_message: 'Say where' }),
        says('Written.'),
      );
      const { tasks } = await (await window.run(team)).ended();
      assert.deepEqual(
        [tasks[0].output, repository.read('where'), repository.history()[0]],
        ['Written.', 'far\n', 'Say where'],
      );
      assert.equal(model.requests[0].headers.authorization, `Bearer ${key}`);
      assert.equal(window.agent('own').spend.inputTokens, 3000);

      model.script(...Array.from({ length: 50 }, (_, at) => calls('execute_bash', { command: `echo ${at}` })));
      const spent = await (await window.run({ ...team, maxTokenBudget: 2500 })).ended();
      assert.equal(spent.budgetExceeded, true);
      assert.equal(model.requests.length, 3 + 3);
    } finally {
      await model.stop();
    }
  });
});
