import { createHash } from 'node:crypto';
import path from 'node:path';
import { z } from 'zod';
import type { ScheduledEvent } from '../agents/events';
import { agentWithKey } from '../agents/hierarchy';
import type { Org } from '../agents/org';
import type { Problem } from '../config/problem';
import { readDocument } from '../config/read-document';
import { Refusal } from '../operations/refusal';
import { messageOf } from '../system/errors';
import { expandHome, isInside, realPath } from '../system/paths';
import { operation } from '../teams/context';
import type { Order } from '../teams/events';
import { teamFromFile } from '../teams/order';
import type { Runs } from '../teams/runs';
import { slotIn, timing } from './operations/timing';

/** The file is read anew for each run, so that edits count. */
async function readOrder(
  org: Pick<Org, 'backends' | 'services'>,
  file: string,
  given?: string,
): Promise<Pick<Order, 'team' | 'name' | 'goal' | 'file'>> {
  const team = await teamFromFile(file, org.services.folder, org.backends.names);
  const goal = given?.trim() ? given : team.goal;
  if (!team.tasks && !goal?.trim()) throw new Refusal('The team has no tasks, so it needs a goal to plan them from.');
  return { team, name: team.name ?? path.parse(file).name, goal, file };
}

const CHANGED =
  'The file has changed, and an agent could have done that. Schedule it again, or keep it in .cadre/teams, where agents cannot change it without asking you.';

/** A scheduled team runs with a person's rights. Only in `.cadre` is its file safe from an agent's unasked edits. */
async function digestUnlessGuarded(org: Pick<Org, 'services'>, file: string): Promise<string | undefined> {
  if (isInside(realPath(path.join(org.services.folder, '.cadre')), realPath(file))) return undefined;
  return createHash('sha256')
    .update(await readDocument(file))
    .digest('hex');
}

export const scheduleRun = operation({
  name: 'schedule_run',
  description: 'Have a team file run later, once or repeatedly. It is listed and cancelled as an event.',
  for: 'people',
  input: z.strictObject({
    file: z.string().describe('A team file, such as ".cadre/teams/nightly.yaml".'),
    goal: z.string().optional().describe('Needed when the team has no tasks. Its plan runs without approval.'),
    ...timing.shape,
  }),
  async run({ goal, ...input }, { org, scope }) {
    const file = path.resolve(org.services.folder, expandHome(input.file));
    const { name } = await readOrder(org, file, goal);
    const digest = await digestUnlessGuarded(org, file);
    const { key } = scope.seat;
    const slot = slotIn(scope.eaState, input, org.services.clock.now());
    const event: ScheduledEvent = {
      ...slot,
      from: { kind: 'user' },
      receiver: key,
      payload: `Run ${name}`,
      team: { file, goal, digest },
    };
    await org.record({ kind: 'scheduled', key, event });
    return { id: slot.id, at: new Date(slot.due).toISOString() };
  },
});

/** Starts the teams of events that are due, and tells of those that could not start. */
export class ScheduledRuns {
  /** By team file. */
  private readonly missed = new Map<string, { event: ScheduledEvent; at: number; message: string }>();
  /** The files whose run is about to be among `runs.all`. */
  private readonly starting = new Set<string>();

  constructor(
    private readonly org: Pick<Org, 'backends' | 'member' | 'services' | 'state'>,
    private readonly runs: Runs,
    private readonly onProblem: () => void,
  ) {}

  /** Each lasts until its team has started after all, or its recurring event is cancelled. */
  get problems(): Problem[] {
    return [...this.missed].flatMap(([file, { event, at, message }]) => {
      const isCancelled =
        (event.cron ?? event.everySeconds) !== undefined &&
        ![...this.org.state.eaStates.values()].some(({ events }) => events.has(event.id));
      const hasRun = this.runs.all.some((run) => run.file === file && run.startedAt >= at);
      return isCancelled || hasRun ? [] : { severity: 'warning', message, file, missedRun: true };
    });
  }

  async start(event: ScheduledEvent): Promise<void> {
    const { org, runs } = this;
    if (!event.team) return;
    const { goal, digest } = event.team;
    const file = org.services.relocate(event.team.file);
    const owner = agentWithKey(org.state, event.receiver);
    try {
      const order = await readOrder(org, file, goal);
      if (digest !== (await digestUnlessGuarded(org, file))) throw new Refusal(CHANGED);
      const blocker = org.services.blocker(owner.ea);
      if (blocker) throw new Refusal(blocker.message);
      if (owner.hold?.kind === 'paused')
        throw new Refusal('Its executive assistant is paused until you resume it or send it a message.');
      if (this.starting.has(file) || runs.all.some((run) => run.file === file && run.endedAt === undefined))
        throw new Refusal('Its last run had not ended.');
      this.starting.add(file);
      await runs
        .start({ ...order, plan: 'run', ea: owner.ea, owner: owner.key, startedBy: 'person' })
        .finally(() => this.starting.delete(file));
    } catch (error) {
      const message = `A scheduled run of ${path.basename(file)} did not start. ${messageOf(error)}`;
      // The chat is stored for good, so the same notice is not added at every occurrence.
      if (this.missed.get(file)?.message !== message) org.member(owner).chat.notice('warning', message);
      this.missed.set(file, { event, at: Date.now(), message });
      this.onProblem();
    }
  }
}
