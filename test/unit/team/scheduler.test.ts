import assert from 'node:assert/strict';
import { setImmediate as tick } from 'node:timers/promises';
import fc from 'fast-check';
import { PRIORITIES } from '../../../src/config/team';
import { nextStep } from '../../../src/tasks/next-step';
import { chooseByFit } from '../../../src/teams/fit';
import { backOff, Scheduler } from '../../../src/teams/scheduler';
import { runFold } from '../../../src/teams/state';
import { TestClock } from '../../support/clock';

/** A scheduler whose attempts end only when the test says so. */
function bench(team, admits = () => true) {
  const state = runFold.initial();
  const ledger = { state, record: async (event) => runFold.apply(state, event, 0) };
  ledger.record({ kind: 'ordered', order: { ...state.order, team }, at: 0 });
  const running = [];
  const started = [];
  const abort = new AbortController();
  const result = { output: '', toolCalls: [], budgetExceeded: false };
  const executor = {
    choose: chooseByFit(team.agents, { ignoresPrompt: (name) => name.startsWith('deaf'), isGone: () => false }),
    admits,
    async execute({ task, agent, signal, start }) {
      if (!(await start())) return undefined;
      started.push(task.id);
      return new Promise((resolve) => {
        const end = (how) => {
          if (!running.includes(attempt)) return;
          running.splice(running.indexOf(attempt), 1);
          const retriesLeft = (task.maxRetries ?? 0) - state.tasks.get(task.id).failures;
          const step = nextStep({ retriesLeft }, { kind: 'rested', attempt: { outcome: how } });
          resolve({ result, status: step.kind === 'retry' ? 'retrying' : how === 'done' ? 'completed' : how });
        };
        const attempt = { task, agent, end };
        running.push(attempt);
        signal.addEventListener('abort', () => end('cancelled'));
      });
    },
  };
  const clock = new TestClock();
  const scheduler = new Scheduler(ledger, executor, clock);
  const finish = async (id, how = 'done') => {
    running.find(({ task }) => task.id === id).end(how);
    await tick();
  };
  const statuses = () => Object.fromEntries([...state.tasks].map(([id, { status }]) => [id, status]));
  return { state, running, started, abort, clock, finish, statuses, done: scheduler.run(abort.signal) };
}

const agents = (...names) => names.map((name) => ({ name }));
const task = (id, assignee, more = {}) => ({ id, description: id, assignee, ...more });

describe('the scheduler', () => {
  it('starts a task when its own dependencies end, while slower ones still run', async () => {
    const { started, finish } = bench({
      agents: agents('a', 'b'),
      tasks: [task('slow', 'a'), task('quick', 'b'), task('next', 'b', { dependsOn: ['quick'] })],
    });
    await tick();
    await finish('quick');
    assert.deepEqual(started.toSorted(), ['next', 'quick', 'slow']);
  });

  it('orders by priority, then by the longest remaining path, then as listed', async () => {
    const tasks = [
      task('low', 'a', { priority: 'low' }),
      task('first', 'a'),
      task('second', 'a'),
      task('tail', 'a', { dependsOn: ['head'] }),
      task('head', 'a'),
      task('urgent', 'a', { priority: 'critical' }),
    ];
    const { started, running, finish } = bench({ agents: agents('a'), tasks });
    await tick();
    while (running.length > 0) await finish(running[0].task.id);
    assert.deepEqual(started, ['urgent', 'head', 'first', 'second', 'tail', 'low']);
  });

  it('gives no slot to a task that waits for a busy agent', async () => {
    const { started } = bench({
      maxConcurrency: 2,
      agents: agents('a', 'b'),
      tasks: [task('a1', 'a'), task('a2', 'a'), task('a3', 'a'), task('b1', 'b')],
    });
    await tick();
    assert.deepEqual(started, ['a1', 'b1']);
  });

  it('gives an unassigned task to the free agent that fits, and never to one that ignores its prompt', async () => {
    const team = {
      agents: [
        { name: 'deaf-reviewer' },
        { name: 'coder', description: 'Writes code' },
        { name: 'critic', systemPrompt: 'You are a reviewer.' },
      ],
      tasks: [task('Review the patch'), task('Review it again'), task('Review once more')],
    };
    const { running } = bench(team);
    await tick();
    assert.deepEqual(
      running.map(({ agent }) => agent),
      ['critic', 'coder'],
    );
  });

  it('lets what runs finish once a budget is spent, and skips the rest', async () => {
    let admits = true;
    const tasks = [task('one', 'a'), task('two', 'b'), task('three', 'a')];
    const { finish, statuses, done } = bench({ agents: agents('a', 'b'), tasks }, () => admits);
    await tick();
    admits = false;
    await finish('one');
    await finish('two');
    await done;
    assert.deepEqual(statuses(), { one: 'completed', two: 'completed', three: 'skipped' });
  });

  it('waits out the retry delay, and twice as long after a second failure', async () => {
    const { finish, started, clock } = bench({ agents: agents('a'), tasks: [task('t', 'a', { maxRetries: 2 })] });
    await tick();
    for (const delay of [1000, 2000]) {
      await finish('t', 'failed');
      const attempts = started.length;
      await clock.advance(delay - 1);
      assert.equal(started.length, attempts);
      await clock.advance(1);
      assert.equal(started.length, attempts + 1);
    }
  });

  it('does not wait out a retry delay after a cancel', async () => {
    const { finish, abort, statuses, done } = bench({
      agents: agents('a'),
      tasks: [task('t', 'a', { maxRetries: 1, retryDelayMs: 1e9 })],
    });
    await tick();
    await finish('t', 'failed');
    assert.deepEqual(statuses(), { t: 'retrying' });
    abort.abort();
    await done;
    assert.deepEqual(statuses(), { t: 'cancelled' });
  });

  it('doubles the delay up to 30 seconds, or the first delay if that is longer', () => {
    assert.deepEqual(
      [0, 1, 2, 10, 5000].map((failures) => backOff(1000, failures)),
      [1000, 2000, 4000, 30_000, 30_000],
    );
    assert.equal(backOff(60_000, 3), 60_000);
  });

  it('fails a chain of 50,000 tasks without recursion', async () => {
    const tasks = Array.from({ length: 50_000 }, (_, n) =>
      task(`t${n}`, 'a', { dependsOn: n > 0 ? [`t${n - 1}`] : [] }),
    );
    const { finish, state, done } = bench({ agents: agents('a'), tasks });
    await tick();
    await finish('t0', 'failed');
    await done;
    assert.equal(state.counts.failed, 50_000);
  });

  it('starts no task early or twice, leaves none undecided and no slot idle, over random graphs and failures', async () => {
    const anyTask = fc.record({
      needs: fc.array(fc.nat(), { maxLength: 3 }),
      assignee: fc.constantFrom('a', 'b', 'c', undefined),
      priority: fc.constantFrom(...PRIORITIES),
      failures: fc.constantFrom(0, 0, 0, 0, 1, 2),
      maxRetries: fc.nat(2),
      place: fc.nat(),
    });
    const anyRun = fc.record({
      specs: fc.array(anyTask, { minLength: 1, maxLength: 25, size: 'max' }),
      slots: fc.integer({ min: 1, max: 4 }),
      picks: fc.infiniteStream(fc.nat()),
      cancelAfter: fc.option(fc.nat(20), { freq: 2 }),
    });
    await fc.assert(
      fc.asyncProperty(anyRun, async ({ specs, slots, picks, cancelAfter }) => {
        const graph = specs.map(({ needs, ...spec }, n) => ({
          ...spec,
          id: `t${n}`,
          description: '',
          retryDelayMs: 0,
          dependsOn: n > 0 ? needs.map((k) => `t${k % n}`) : [],
        }));
        const { state, running, started, abort, clock, statuses, done } = bench({
          maxConcurrency: slots,
          agents: agents('a', 'b', 'c'),
          tasks: graph.toSorted((x, y) => x.place - y.place),
        });
        const completed = new Set();
        const attemptsOf = (id) => started.filter((each) => each === id).length;
        let [over, ended] = [false, 0];
        done.then(() => (over = true));

        for (await tick(); !over; await clock.advance(1).then(tick)) {
          const busy = running.map(({ agent }) => agent);
          assert.ok(running.length <= slots && new Set(busy).size === busy.length);
          for (const { task, agent } of running) {
            assert.ok(
              task.dependsOn.every((id) => completed.has(id)),
              `${task.id} started early`,
            );
            assert.ok(
              !completed.has(task.id) && running.filter((other) => other.task === task).length === 1,
              `${task.id} runs twice`,
            );
            assert.equal(agent, task.assignee ?? agent);
          }
          const startable = graph.filter(
            ({ id, dependsOn, assignee }) =>
              state.tasks.get(id).status === 'pending' &&
              dependsOn.every((needed) => completed.has(needed)) &&
              (assignee ? !busy.includes(assignee) : busy.length < 3),
          );
          assert.ok(running.length === slots || startable.length === 0, `${startable[0]?.id} could run`);

          if (ended === cancelAfter) abort.abort();
          const attempt = running[picks.next().value % running.length];
          if (!attempt) continue;
          const fails = attemptsOf(attempt.task.id) <= attempt.task.failures;
          if (!fails) completed.add(attempt.task.id);
          attempt.end(fails ? 'failed' : 'done');
          ended++;
        }

        const expected = {};
        for (const { id, dependsOn, failures, maxRetries } of graph) {
          const blocked = dependsOn.some((needed) => expected[needed] === 'failed');
          expected[id] = blocked || failures > maxRetries ? 'failed' : 'completed';
          const attempts = blocked ? 0 : Math.min(failures, maxRetries) + 1;
          assert.ok(
            abort.signal.aborted ? attemptsOf(id) <= attempts : attemptsOf(id) === attempts,
            `${id} had ${attemptsOf(id)} attempts`,
          );
          assert.ok(
            [expected[id], abort.signal.aborted && 'cancelled'].includes(statuses()[id]),
            `${id} is ${statuses()[id]}`,
          );
        }
      }),
      { seed: 20261225, numRuns: 500 },
    );
  });
});
