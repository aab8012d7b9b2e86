import { Refusal } from '../operations/refusal';
import type { Exchange } from '../remote/exchange';
import type { Batch, Job, Outcome, VerifyJob } from '../remote/protocol';
import { Secrets } from '../remote/secrets';
import type { Task, Temporal } from '../remote/temporal.lazy';
import { isListed } from '../sandbox/hosts';
import { messageOf } from '../system/errors';
import { redact } from '../system/redact';
import { whyUnable } from './ability';
import { Channel } from './channel';
import type { Lease } from './lease';
import type { Machine } from './machine';
import type { Arrival, Project } from './project';
import { RunnerTurn } from './turn';

/** How long a declined job waits before it is handed out again. */
const DECLINED_SECONDS = 2;

/** A job may itself be what kills its runners, and each start costs money. */
const MOST_STARTS = 5;
const TOO_OFTEN = `It has lost its runner ${MOST_STARTS} times, so it is not started again. See whether the runners have run out of memory.`;

/** What the jobs of one runner share. */
export interface Shared {
  machine: Machine;
  temporal: Temporal;
  exchange: Exchange;
  runner: Batch['runner'];
  projectFor(arrival: Arrival): Promise<Project>;
  /** The jobs that it has told why it declines them. */
  declined: Map<string, true>;
}

/** What the work on a job has to hand. */
export interface JobPlace {
  id: string;
  machine: Machine;
  project: Project;
  channel: Channel;
  secrets: Secrets;
  lease: Lease;
  runnerName: string;
  allowsHost: (host: string) => Promise<boolean>;
  /** Its processes are gone, so the next job may start. */
  leaveSlot: () => void;
}

/** Sees one job through, from when this runner has taken it until Temporal has its result. Gives a word on how it ended. */
export async function carryOut(
  shared: Shared,
  task: Task,
  { lease, leaveSlot, isPreferred }: Pick<JobPlace, 'lease' | 'leaveSlot'> & { isPreferred: boolean },
): Promise<string> {
  const { temporal, exchange, machine, runner } = shared;
  const sender = { holder: lease.holder, runner };
  const onError = (error: unknown): void => {
    machine.onError(error);
    lease.end();
  };
  const channel = new Channel({ job: task.job, temporal, exchange, sender, lost: lease.lost, onError });
  let accepted: { job: Job; project: Project };
  try {
    accepted = await accept(shared, task, lease.lost);
  } catch (error) {
    if (lease.lost.aborted) return 'called off';
    const reason = redact(messageOf(error));
    if (!shared.declined.has(task.job)) channel.say({ kind: 'declined', reason });
    shared.declined.set(task.job, true);
    await channel.flush();
    await temporal.giveBack(task, reason, isPreferred ? undefined : DECLINED_SECONDS, lease.lost);
    return `declined: ${reason}`;
  }

  const { job, project } = accepted;
  const secrets = await Secrets.of(
    await machine.host.environment(machine.processes),
    project.repository,
    job.rules.copy,
  );
  channel.filters.outward = (text) => secrets.hide(text);
  const allowsHost = async (name: string): Promise<boolean> =>
    isListed(name, job.hosts) || (await channel.ask({ kind: 'host', name }, lease.stopped).catch(() => false)) === true;
  const place = {
    ...{ machine, project, channel, secrets, lease, allowsHost, leaveSlot },
    id: task.job,
    runnerName: runner.name,
  };
  const rules = { ...job.rules, confinement: job.rules.confinement && { ...job.rules.confinement, id: task.job } };
  let [isRecorded, hasArrived] = [false, false];
  let turn: RunnerTurn | undefined;
  project.hostDeciders.set(task.job, allowsHost);
  try {
    await lease.begin();
    channel.say({ kind: 'begun' });
    const work = async (): Promise<Outcome> => {
      if (lease.starts > MOST_STARTS) throw new Refusal(TOO_OFTEN);
      if (job.kind === 'verify') return verify({ ...job, rules }, place);
      return (turn = new RunnerTurn({ ...job, rules }, place)).run();
    };
    const outcome = await work().catch((error: unknown): Outcome => ({
      kind: 'broken',
      message: redact(messageOf(error)),
    }));
    leaveSlot();
    isRecorded = await lease.complete(await channel.last(outcome));
    hasArrived = isRecorded && outcome.kind === 'turn';
    return !isRecorded ? 'called off' : outcome.kind === 'broken' ? `failed: ${outcome.message}` : 'finished';
  } catch (error) {
    if (lease.lost.aborted) return 'called off';
    throw error;
  } finally {
    project.hostDeciders.delete(task.job);
    project.inBackground(async () => turn?.close(hasArrived));
    if (!isRecorded) await Promise.all(channel.pushed.map((commit) => exchange.withdraw(task.job, commit)));
  }
}

/** Rejects, with the reason, if this runner cannot do the job. Another may. */
async function accept(shared: Shared, task: Task, signal: AbortSignal): Promise<{ job: Job; project: Project }> {
  const { machine, exchange } = shared;
  const job = await exchange.unpack<Job>(task.job, task.parcel, signal);
  const lack = await whyUnable(machine, job);
  if (lack !== undefined) throw new Refusal(lack);
  const arrival = { id: task.job, job, signal };
  const project = await shared.projectFor(arrival);
  await project.fetch(arrival);
  return { job, project };
}

async function verify({ commit, rules }: VerifyJob, { project, channel, lease }: JobPlace): Promise<Outcome> {
  const display = {
    announce: (line: string) => channel.say({ kind: 'announce', line }),
    print: (text: string) => channel.say({ kind: 'text', stream: 'terminal', text }),
  };
  return { kind: 'verify', result: await project.verifier.run(commit, rules, { signal: lease.stopped, display }) };
}
