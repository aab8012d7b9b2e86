import { withReplies, type Attempt } from '../agents/attempt';
import { childrenOf, hasChildAtWork, hasFault, liveSubtree, superiorOf } from '../agents/hierarchy';
import type { Member } from '../agents/member';
import type { Org } from '../agents/org';
import { hasLost, rivalsOf } from '../changes/opinions/state';
import type { Change } from '../changes/state';
import { CADRE, type Envelope } from '../chat/mail';
import { Snapshots } from '../execution/snapshots';
import { takeTurn } from '../execution/turn';
import { StoreError } from '../store/journal';
import { onAbort, unlessAborted } from '../system/abort';
import { messageOf } from '../system/errors';
import { Assignment, type AttemptRequest, type AttemptResult, type Requester } from './assignment';
import { nextStep, type Step, type TaskEvent } from './next-step';
import { Offers } from './offers';
import { Opinions } from './opinions/opinions';
import { awaitsRivals, workerOn } from './opinions/rivals';
import type { AgentTask, Task } from './task';
import { WorkerTask } from './worker-task';

/** Carries out the steps that `nextStep` decides, for every agent of a folder. */
export class Lifecycle {
  readonly snapshots = new Snapshots();
  readonly offers: Offers;
  readonly opinions: Opinions;
  private readonly assignments = new Map<Member, Assignment>();

  constructor(private readonly org: Org) {
    this.opinions = new Opinions(org, (...terms) => this.attempt(...terms));
    this.offers = new Offers(org, this.opinions);
    org.onDue.on((member) => this.advanceWithRivals(member));
    org.onClosing.on((member) => !org.isPaused && member.agent.killed && this.advanceWithRivals(member));
    org.onClosing.on((member) => this.assignments.get(member)?.end({ kind: 'cancelled' }));
  }

  /** Sends the reports that the last controller left due. It starts no turn and no verification. */
  recover(): void {
    for (const agent of this.org.liveAgents.reverse()) {
      const member = this.org.member(agent);
      if (this.endIfLost(member)) continue;
      const task = new WorkerTask(member);
      const step = stepFor(member, task);
      if (step.kind === 'finish') this.conclude(task, step);
    }
  }

  /** Ends the last controller's reviewers and judges. New ones are asked when the changes are offered again. */
  async endReferees(): Promise<void> {
    const { org } = this;
    const left = org.liveAgents.filter(({ referee }) => referee);
    await Promise.all(left.map((agent) => org.kill(agent, undefined)));
  }

  /** The team's task whose attempt has this change, while that is under way. */
  assignmentOn(change: Change): Task | undefined {
    return [...this.assignments.values()].find((task) => task.change === change && !task.isDecided);
  }

  /** One attempt at a team's task, after whatever the member is doing now. Resolves to nothing if it never started. */
  async attempt(member: Member, request: AttemptRequest, requester: Requester): Promise<AttemptResult | undefined> {
    const { signal } = requester;
    while (member.finished && !signal.aborted) await unlessAborted(member.finished, signal);
    if (member.closed || signal.aborted) return undefined;

    const end = (event: TaskEvent): void => {
      const conclude = (): void => this.conclude(task, nextStep(task.state, event));
      // It may be too late to stop a landing, and then the task is done.
      if (member.phase !== 'landing' || event.kind === 'timed-out') conclude();
      void member.stop(event.kind === 'timed-out' ? 'timeout' : undefined).then(conclude);
    };
    const task: Assignment = new Assignment(member, request, requester, end);
    this.assignments.set(member, task);
    const begun = this.begin(member, task, request.isFinished ?? false);
    const stopListening = onAbort(signal, () => end({ kind: 'cancelled' }));
    try {
      await begun;
      if (!task.hasStarted) return undefined;
      const { ending, note } = await task.decided;
      await member.finished;
      const { attempt, product } = task.result();
      if (ending !== 'done' && !task.wasOffered) await callOffWorkers(member);
      return { ending, note, attempt, product };
    } finally {
      stopListening();
      this.assignments.delete(member);
      this.org.apply({ kind: 'unassigned', key: member.agent.key });
      this.advance(member);
    }
  }

  private begin(member: Member, task: Assignment, isFinished: boolean): Promise<void> {
    if (isFinished) {
      return member.begin('landing', async (signal) => {
        if (await task.start(signal)) await this.offer(member, task, signal);
      });
    }
    return this.turn(member, task, async (signal) => {
      const isReady = await task.start(signal);
      if (isReady) task.post();
      return isReady;
    });
  }

  /** Workers whose attempts have failed may have waited for this one's to end. */
  private advanceWithRivals(member: Member): void {
    const { org } = this;
    const { change } = member;
    this.advance(member);
    for (const rival of change?.rival ? rivalsOf(org.changes.state, change) : []) {
      const worker = workerOn(org, rival);
      if (worker && worker !== member) this.advance(worker);
    }
  }

  /** Its parent hears of its attempt in the winner's report. */
  private endIfLost({ agent, change }: Member): boolean {
    const { org } = this;
    if (!change || !hasLost(change) || change.run !== undefined) return false;
    org.kill(agent, superiorOf(org.state, agent)).catch((error: unknown) => org.services.onError(error));
    return true;
  }

  private advance(member: Member): void {
    const assignment = this.assignments.get(member);
    if (member.busy || member.closed || assignment?.isDecided || assignment?.hasStarted === false) return;
    if (this.endIfLost(member)) return;
    const task = assignment ?? new WorkerTask(member);
    const step = stepFor(member, task);
    if (step.kind === 'offer') void member.begin('landing', (signal) => this.offer(member, task, signal));
    else if (step.kind !== 'wait') this.conclude(task, step);
    else if (member.hasDeliverableMail()) void this.turn(member, assignment, () => member.hasDeliverableMail());
  }

  private turn(
    member: Member,
    assignment: Assignment | undefined,
    isReady: (signal: AbortSignal) => boolean | Promise<boolean>,
  ): Promise<void> {
    return member.begin('queued', (signal) =>
      takeTurn(member, signal, {
        snapshots: this.snapshots,
        timeoutSeconds: assignment?.timeoutSeconds,
        isReady: () => isReady(signal),
        recordFor: (batch) => assignment?.recordFor(batch),
        repeatsSilentTurn: () =>
          nextStep((assignment ?? new WorkerTask(member)).state, { kind: 'silent' }).kind === 'repeat',
      }).catch(async (error: unknown) => {
        await assignment?.finish('failed', messageOf(error));
        throw error;
      }),
    );
  }

  private async offer(member: Member, task: AgentTask, signal: AbortSignal): Promise<void> {
    const { change } = task;
    if (!change) return task.finish('failed', 'Its change is gone.');
    try {
      const { attempt } = task;
      if (attempt) await this.opinions.noteReport(change, withReplies(attempt.answer, attempt.replies));
      await task.onOffer?.();
      await this.offers.offer(task, change, { signal, mayStartAgent: true });
    } catch (error) {
      const cause = signal.aborted ? 'The user stopped it.' : messageOf(error);
      if (!member.closed) member.chat.notice('warning', `Its change has not landed. ${cause}`);
      await task.finish(signal.aborted ? 'cancelled' : 'failed', `Its change ${change.id} has not landed. ${cause}`);
      if (error instanceof StoreError) throw error;
    }
  }

  private conclude(task: Task, step: Step): void {
    const done =
      step.kind === 'finish'
        ? task.finish(step.outcome, step.error)
        : step.kind === 'retry'
          ? task.sendBack({ from: CADRE, usesRetry: true, error: step.error })
          : undefined;
    done?.catch((error: unknown) => this.org.services.onError(error));
  }
}

function stepFor(member: Member, task: AgentTask): Step {
  const { attempt } = task;
  return attempt ? nextStep(task.state, restOf(member, attempt)) : { kind: 'wait' };
}

function restOf(member: Member, attempt: Attempt): TaskEvent {
  const { org, agent } = member;
  const mail = agent.mailbox.length === 0 ? undefined : member.hasDeliverableMail() ? 'readable' : 'held';
  const awaitsWorkers = hasChildAtWork(org.state, agent) || agent.mailbox.some(isReport);
  const hold = agent.hold && (hasFault(agent) ? 'fault' : 'pause');
  const obstacle = (mail ?? awaitsWorkers) ? obstacleTo(member) : undefined;
  return {
    kind: 'rested',
    attempt,
    mail,
    awaitsWorkers,
    hold,
    obstacle,
    awaitsRivals: awaitsRivals(org, member.change),
  };
}

function isReport({ mail }: Envelope): boolean {
  return mail.purpose === 'report';
}

/** Why neither an agent nor any of its workers can take a turn. */
function obstacleTo(member: Member): string | undefined {
  const { org, agent } = member;
  if (member.waitsOutLimit || member.hasDeliverableMail()) return undefined;
  const [, ...workers] = liveSubtree(org.state, agent);
  if (workers.some((worker) => org.member(worker).hasTurnToTake)) return undefined;
  return (org.blockerFor(agent) ?? [agent, ...workers].find(({ hold }) => hold)?.hold)?.message;
}

/** Nothing of an attempt that did not complete goes on, or wakes the member later. */
async function callOffWorkers(member: Member): Promise<void> {
  const { org, agent } = member;
  const reports = agent.mailbox.filter(isReport);
  await Promise.all([
    ...childrenOf(org.state, agent).map((child) => org.kill(child, agent)),
    ...reports.map(({ mail }) => member.record({ kind: 'withdrawn', key: agent.key, id: mail.id })),
  ]);
}
