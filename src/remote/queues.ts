import { z } from 'zod';
import { version } from '../../package.json';
import { parseJson } from '../system/json';
import type { Job } from './protocol';

// Every runner takes workflow tasks from `remote.taskQueue` itself. Jobs wait in task queues whose names begin with that.

const runnerInfo = z.object({
  id: z.string(),
  name: z.string(),
  version: z.string(),
  slots: z.number(),
  busy: z.number(),
  backends: z.array(z.string()),
  state: z.enum(['ready', 'finishing', 'stopped']),
  /** Epoch milliseconds, by the runner's clock, of the last change to any of this. */
  at: z.number(),
});
export type RunnerInfo = z.infer<typeof runnerInfo>;

/** Runners poll this task queue, which never has work, only so that Temporal lists them. */
export function rosterQueue(taskQueue: string): string {
  return `${taskQueue}/runners`;
}

/** For the backend of that name, or with none, for the jobs that every runner takes. */
export function jobQueue(taskQueue: string, backend?: string): string {
  return `${taskQueue}/${version}/${backend === undefined ? 'any' : `backend/${backend}`}`;
}

export function ownQueue(taskQueue: string, runnerId: string): string {
  return `${taskQueue}/${version}/runner/${runnerId}`;
}

/** The backend that a runner must have of its own. */
export function backendNeededBy(job: Job): string | undefined {
  return job.kind === 'turn' && !job.backend.definition ? job.backend.name : undefined;
}

/** The latest word of each runner that is there, from the identities that have polled the roster's queue. */
export function runnersAmong(identities: string[]): RunnerInfo[] {
  const all = identities.flatMap((identity) => runnerInfo.safeParse(parseJson(identity)).data ?? []);
  const latest = new Map(all.sort((a, b) => a.at - b.at).map((runner) => [runner.id, runner]));
  return [...latest.values()].filter(({ state }) => state !== 'stopped').sort((a, b) => a.name.localeCompare(b.name));
}

/** Those that would take a job for this backend, once they have a free slot. */
export function takersOf(runners: RunnerInfo[], backend?: string): RunnerInfo[] {
  return runners.filter(
    (runner) =>
      runner.state === 'ready' &&
      runner.version === version &&
      (backend === undefined || runner.backends.includes(backend)),
  );
}

/** Why none of these runners would take a job for this backend, and what to do about it. */
export function whyNoTaker(runners: RunnerInfo[], taskQueue: string, backend?: string): string | undefined {
  if (takersOf(runners, backend).length > 0) return undefined;
  if (takersOf(runners).length > 0)
    return `No runner has the backend "${backend ?? ''}". Install it on a runner's machine, or define it in the settings there, and start that runner again.`;
  const other = runners.find((runner) => runner.version !== version);
  return other
    ? `The runner ${other.name} has Cadre ${other.version}, and this is Cadre ${version}. Install the same version on both machines.`
    : `No runner is connected to the task queue "${taskQueue}". Start one with "cadre runner".`;
}
