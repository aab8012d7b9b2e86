import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import QuickLRU from 'quick-lru';
import { version } from '../../package.json';
import { tokenIn } from '../config/tokens';
import { emptyRepository, Exchange } from '../remote/exchange';
import { jobQueue, ownQueue, rosterQueue, type RunnerInfo } from '../remote/queues';
import { connectToServer, ROSTER_POLL_SECONDS } from '../remote/server';
import type { Task, Temporal } from '../remote/temporal.lazy';
import { settlesWithin, sharedController, unlessAborted } from '../system/abort';
import { Admission } from '../system/admission';
import { carryOut, type Shared } from './job';
import { isStillHeld, Lease } from './lease';
import type { Machine } from './machine';
import { expireUnused, Project, type Arrival } from './project';
import { startWorkflowWorker, type WorkflowWorker } from './workflow-worker';

/** How long a turn waits for a slot on the runner that has its conversation, before any runner may take it. */
const OWN_TURN_WAIT_MS = 30_000;
const BUSY_SECONDS = 0.1;
/** How often the runner's entry in the list may change, and how long its last one needs to arrive. */
const NEWS_MS = 1000;

export interface RunnerOptions {
  slots: number;
  name?: string;
  /** A folder with the files that `landing.copy` names. */
  copyFrom?: string;
}

/** Takes jobs from Temporal and carries them out, so many at a time. */
export class Runner {
  private readonly slots: Admission;
  private readonly finishing = sharedController();
  private readonly jobs = new Set<Promise<void>>();
  private readonly projects = new Map<string, Promise<Project>>();
  private readonly shared: Shared;
  private state: RunnerInfo['state'] = 'ready';

  /** Rejects, with the cause and the fix, unless the server and the git remote both work. */
  static async open(machine: Machine, options: RunnerOptions, signal: AbortSignal): Promise<Runner> {
    const { host, stateDir } = machine;
    const settings = machine.settings.current.remote;
    const name = options.name ?? `${os.hostname().split('.', 1)[0] ?? ''}-${machine.id.slice(0, 4)}`;
    const closing = sharedController();
    const apiKey = tokenIn(await host.environment(machine.processes), settings.apiKeyEnv);
    const visitor = { settings, apiKey, identity: `cadre-runner@${name}` };
    const onTrouble = (message?: string): void => host.log(message ?? 'The Temporal server is back.');
    const temporal = await connectToServer({ ...visitor, onTrouble }, signal);
    const git = await emptyRepository(path.join(stateDir, 'parcels'), await machine.environment());
    const exchange = new Exchange(
      git.through(machine.processes),
      settings.gitRemote,
      closing.signal,
      (trouble) => trouble && host.log(trouble),
    );
    await Promise.all([exchange.checkPushing(signal), expireUnused(path.join(stateDir, 'projects'))]);
    const [backends, workflows] = await Promise.all([
      machine.backends(),
      startWorkflowWorker(visitor, host.installation),
    ]);
    return new Runner(machine, { ...options, name, backends }, { temporal, exchange, workflows, closing });
  }

  private constructor(
    private readonly machine: Machine,
    readonly about: RunnerOptions & { name: string; backends: string[] },
    private readonly parts: {
      temporal: Temporal;
      exchange: Exchange;
      workflows: WorkflowWorker;
      closing: AbortController;
    },
  ) {
    this.slots = new Admission(() => about.slots);
    this.shared = {
      ...{ machine, temporal: parts.temporal, exchange: parts.exchange },
      runner: { id: machine.id, name: about.name },
      declined: new QuickLRU({ maxSize: 1000 }),
      projectFor: (arrival) => this.projectFor(arrival),
    };
  }

  get jobCount(): number {
    return this.jobs.size;
  }

  /** Works until `finish` is called and its jobs are done. Rejects if the server will no longer have it. */
  async run(): Promise<void> {
    const { temporal, workflows, closing } = this.parts;
    const { taskQueue } = this.machine.settings.current.remote;
    const queues = [undefined, ...this.about.backends].map((backend) => jobQueue(taskQueue, backend));
    const listed = this.stayListed(rosterQueue(taskQueue));
    const polls = Promise.all([
      ...queues.map((queue) => this.poll(queue, { isPreferred: false })),
      this.poll(ownQueue(taskQueue, this.machine.id), { isPreferred: true }),
    ]);
    try {
      await Promise.race([polls, listed, workflows.ended]);
    } finally {
      this.finish();
      while (this.jobs.size > 0) await Promise.all(this.jobs);
      this.state = 'stopped';
      await Promise.all([
        sleep(NEWS_MS + 300),
        settlesWithin(
          sleep(NEWS_MS).then(() => workflows.stop()),
          5 * NEWS_MS,
        ),
      ]);
      closing.abort();
      await Promise.allSettled([...this.projects.values()].map(async (project) => (await project).settled()));
      await temporal.close();
    }
  }

  /** It takes no more jobs. */
  finish(): void {
    if (this.state === 'ready') this.state = 'finishing';
    this.finishing.abort();
  }

  private async poll(queue: string, { isPreferred }: { isPreferred: boolean }): Promise<void> {
    const { signal } = this.finishing;
    while (!signal.aborted) {
      if (!isPreferred && !this.slots.isFree) (await this.slots.enter(signal))?.dispose();
      const task = await unlessAborted(this.parts.temporal.poll(queue, signal), signal);
      if (!task) continue;
      const done = this.take(task, isPreferred)
        .catch((error: unknown) => this.machine.onError(error))
        .finally(() => this.jobs.delete(done));
      this.jobs.add(done);
    }
  }

  private async take(task: Task, isPreferred: boolean): Promise<void> {
    const { temporal, closing } = this.parts;
    const { log } = this.machine.host;
    // Each task queue has a poll of its own, so two may bring a job for the last slot.
    if (!isPreferred && !this.slots.isFree) return temporal.giveBack(task, 'It is busy.', BUSY_SECONDS, closing.signal);
    const overdue = new AbortController();
    const timer = setTimeout(() => overdue.abort(), OWN_TURN_WAIT_MS);
    const entering = this.slots.enter(AbortSignal.any([overdue.signal, this.finishing.signal]));
    let lease: Lease | undefined;
    try {
      if (await isStillHeld(temporal, task, closing.signal)) {
        log(`${task.job}: it goes on with its first runner`);
        return;
      }
      lease = new Lease(temporal, task, (error) => this.machine.onError(error));
      const slot = await entering;
      if (!slot) {
        await temporal.giveBack(task, 'It is busy.', isPreferred ? undefined : BUSY_SECONDS, lease.lost);
        return;
      }
      log(`${task.job}: taken`);
      log(`${task.job}: ${await carryOut(this.shared, task, { lease, isPreferred, leaveSlot: () => slot.dispose() })}`);
    } finally {
      clearTimeout(timer);
      overdue.abort();
      (await entering)?.dispose();
      lease?.end();
    }
  }

  private projectFor(arrival: Arrival): Promise<Project> {
    const { project: key } = arrival.job;
    const open = (): Promise<Project> =>
      Project.open(this.machine, arrival, { copyFrom: this.about.copyFrom, closing: this.parts.closing.signal });
    // The job that first asked may have been called off.
    const project = this.projects.get(key)?.catch(open) ?? open();
    this.projects.set(key, project);
    return project;
  }

  /** Temporal lists whoever polls a task queue, by an identity in which the runner says all that there is to know of it. */
  private async stayListed(queue: string): Promise<void> {
    const { temporal, closing } = this.parts;
    const { name, slots, backends } = this.about;
    const facts = (): string => `${this.state} ${this.slots.used}`;
    while (!closing.signal.aborted) {
      const [told, outdated] = [facts(), new AbortController()];
      const [{ state }, busy] = [this, this.slots.used];
      const info: RunnerInfo = { id: this.machine.id, name, version, slots, busy, backends, state, at: Date.now() };
      const check = setInterval(() => facts() !== told && outdated.abort(), NEWS_MS);
      const signal = AbortSignal.any([outdated.signal, closing.signal]);
      const options = { identity: JSON.stringify(info), seconds: ROSTER_POLL_SECONDS };
      try {
        while (!signal.aborted) await unlessAborted(temporal.poll(queue, signal, options), signal);
      } finally {
        clearInterval(check);
      }
    }
  }
}
