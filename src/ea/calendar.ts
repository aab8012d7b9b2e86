import { randomUUID } from 'node:crypto';
import { Cron } from 'croner';
import type { ScheduledEvent } from '../agents/events';
import { agentWithKey, readerOf } from '../agents/hierarchy';
import type { Org } from '../agents/org';
import type { Mail } from '../chat/mail';
import { Disposables, type Disposable } from '../system/disposable';

/** Timers stand still while a computer sleeps, so the clock is read at least this often. */
const LONGEST_WAIT_MS = 10_000;

/** The first occurrence after `now`. Counted from `due`, so it never drifts, and skips whatever was missed. */
export function nextOccurrence(
  { due, everySeconds, cron }: Pick<ScheduledEvent, 'due' | 'everySeconds' | 'cron'>,
  now: number,
): number | undefined {
  if (cron !== undefined) return new Cron(cron).nextRun(new Date(now))?.getTime();
  if (everySeconds === undefined) return undefined;
  const period = everySeconds * 1000;
  return due + (Math.floor(Math.max(0, now - due) / period) + 1) * period;
}

/** Turns scheduled events into mail, or runs, when they are due. Those due together are recorded together, and so share a turn. */
export class Calendar implements Disposable {
  private readonly disposables = new Disposables();
  private timer: Disposable | undefined;
  private readonly scheduledHere = new Set<string>();

  /**
   * With `onlyNew`, only events that are scheduled from now on fire. A short-lived command uses it, because older
   * events would run under its flags and be cut off when it exits.
   */
  constructor(
    private readonly org: Org,
    private readonly onlyNew: boolean,
    private readonly startTeam: (event: ScheduledEvent) => Promise<void>,
  ) {
    this.disposables.add(
      org.onRecorded.on((recorded) => {
        if (recorded.kind !== 'scheduled') return;
        if (onlyNew) this.scheduledHere.add(recorded.event.id);
        this.fireDue();
      }),
    );
    this.fireDue();
  }

  dispose(): void {
    this.disposables.dispose();
    this.timer?.dispose();
  }

  private fireDue(): void {
    const { clock } = this.org.services;
    const now = clock.now();
    const all = (): ScheduledEvent[] =>
      [...this.org.state.eaStates.values()]
        .flatMap(({ events }) => [...events.values()])
        .filter(({ id }) => !this.onlyNew || this.scheduledHere.has(id));
    const due = all().filter((event) => event.due <= now);
    for (const event of due.sort((a, b) => a.due - b.due)) this.fire(event, now);
    const soonest = all().reduce((time, event) => (event.due > now ? Math.min(time, event.due) : time), Infinity);
    this.timer?.dispose();
    if (soonest < Infinity)
      this.timer = clock.after(Math.min(soonest - now, LONGEST_WAIT_MS), () => this.fireDue(), { ref: false });
  }

  private fire(event: ScheduledEvent, now: number): void {
    const { org } = this;
    const { id, from, payload } = event;
    const receiver = readerOf(org.state, agentWithKey(org.state, event.receiver), event.thread);
    const sender = from.kind === 'agent' && event.soon ? org.state.agents.get(from.key) : undefined;
    // An agent that is busy or held gets one reminder, not a pile of them.
    const isUnread = receiver.mailbox.some(
      ({ mail, stage }) => mail.id.startsWith(id) && (stage === 'waiting' || !org.member(receiver).busy),
    );
    const mail: Mail | undefined =
      isUnread || event.team
        ? undefined
        : { id: `${id}/${randomUUID()}`, from, purpose: 'event', text: payload, thread: event.thread };
    Promise.all([
      org
        .record({
          kind: 'fired',
          key: receiver.key,
          id,
          next: nextOccurrence(event, now),
          mail,
          runsTeam: event.team && true,
        })
        .then(() => event.team && this.startTeam(event)),
      mail && sender && org.mailroom.countExchange(readerOf(org.state, sender, event.thread), receiver),
    ]).catch((error: unknown) => org.services.onError(error));
  }
}
