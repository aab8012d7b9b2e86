import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { dump } from 'js-yaml';
import { CLI, start } from '../../support/cli';
import { gates, startCluster, type Cluster } from '../../support/cluster';
import { allGone } from '../../support/processes';
import { teamOf } from '../../support/repository';
import { until } from '../../support/until';
import { medians, megabytes, proportionalMemory, ratio, time, timedNode, type Result } from '../measure';

const [TASKS, RUNNERS, SLOTS, SECONDS] = [64, 4, 4, 5];
const TICKS_PER_SECOND = Number(execFileSync('getconf', ['CLK_TCK']));

/** Milliseconds of CPU that a process has used by itself. */
function cpuOf(pid: number) {
  const fields = fs.readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  return ((Number(fields[11]) + Number(fields[12])) * 1000) / TICKS_PER_SECOND;
}

const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

async function throughput(cluster: Cluster, line: (id: string) => string) {
  const lines = Array.from({ length: TASKS }, (_, at) => [`t${at}`, line(`t${at}`)]);
  const team = teamOf(Object.fromEntries(lines), { runOn: 'remote', maxConcurrency: TASKS });
  const repository = cluster.repository({ 'team.yaml': dump(team) });
  const runners = await Promise.all(
    Array.from({ length: RUNNERS }, (_, at) => cluster.addRunner(`r${at}`, { slots: SLOTS })),
  );
  const used = () => [cpuOf(cluster.serverPid()), sum(runners.map(({ child }) => cpuOf(child.pid)))];
  const before = used();
  const { figures, stdout } = await timedNode([CLI, 'run', 'team.yaml', '--json'], repository);
  assert.equal(JSON.parse(stdout).tasks.filter(({ status }) => status === 'completed').length, TASKS);
  const [server, runner] = used().map((cpu, at) => cpu - before[at]);
  const memory = proportionalMemory(runners[0].child.pid);
  await cluster.reset();
  return { ...figures, server, runner, memory };
}

/** Milliseconds from a fault until the task runs on the other runner, or for a cancel, until its process is gone. */
async function reaction(cluster: Cluster, fault: 'kill' | 'cut' | 'cancel') {
  const gate = gates(cluster);
  const repository = cluster.repository({
    'team.yaml': dump(teamOf({ t: `trap '' TERM; echo begun; ${gate.line('t')}` }, { runOn: 'remote' })),
  });
  // With a free slot, a runner that is cut off still has a poll open, to which Temporal may hand the job first.
  const first = await cluster.addRunner('first', { slots: 2 });
  const run = start(repository, 'run', 'team.yaml');
  const { pid } = await gate.started('t');
  await cluster.addRunner('second');
  const began = performance.now();
  if (fault === 'cancel') run.child.kill('SIGINT');
  else if (fault === 'cut') first.network.cutOff();
  else first.child.kill('SIGKILL');
  await (fault === 'cancel' ? allGone([pid]) : gate.started('t', 2));
  const ms = performance.now() - began;
  gate.open();
  await until('the run to end', () => run.child.exitCode !== null);
  await cluster.reset();
  return { ms };
}

export async function measure(rounds: number): Promise<Result[]> {
  const cluster = await startCluster({ apart: true });
  try {
    const { idle, landing, kill, cut, cancel } = await medians(Math.min(rounds, 3), {
      idle: () => throughput(cluster, () => `sleep ${SECONDS}`),
      landing: () => throughput(cluster, (id) => `sleep ${SECONDS}; touch ${id}`),
      kill: () => reaction(cluster, 'kill'),
      cut: () => reaction(cluster, 'cut'),
      cancel: () => reaction(cluster, 'cancel'),
    });
    const ideal = (TASKS / RUNNERS / SLOTS) * SECONDS * 1000;
    const reported = (workload: string, cadre: string): Result => ({ workload, cadre, baseline: '', result: '' });
    const within = (workload: string, ms: number, limit: number): Result => ({
      ...reported(workload, time(ms)),
      ...{ target: `≤ ${limit} s`, met: ms <= limit * 1000 },
    });
    return [
      ratio('64 five-second tasks on four runners of four slots; the ideal', idle.wall, ideal, 1.25),
      ratio('The same, where each adds a file, until all have landed', landing.wall, ideal),
      reported(
        'CPU for one such task, without git: the controller, the Temporal server, its runner',
        [landing.cpu, landing.server, landing.runner].map((cpu) => time(cpu / TASKS)).join(', '),
      ),
      reported(
        'Memory: the controller at its peak, an idle runner',
        [landing.peak, landing.memory].map(megabytes).join(', '),
      ),
      within("A killed runner's task starts again elsewhere", kill.ms, 15),
      within('The same for a runner that is cut off', cut.ms, 15),
      within('A cancel ends a remote process that ignores SIGTERM', cancel.ms, 5),
    ];
  } finally {
    await cluster.stop();
  }
}
