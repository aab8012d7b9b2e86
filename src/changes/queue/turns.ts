import { setTimeout as sleep } from 'node:timers/promises';
import type { LandingSettings } from '../../config/landing';
import { Refusal } from '../../operations/refusal';
import { onAbort } from '../../system/abort';
import type { Clock } from '../../system/clock';
import { Deferred } from '../../system/deferred';
import type { Change } from '../state';
import { CANCELLED } from '../verdict';
import type { Watcher } from '../verifier';
import type { QueueView } from '../view';
import { RunningCommand } from './running-command';

/** A batch that has room waits for changes that are on their way, until none has made progress for a moment. */
const MOMENT_MS = 1000;
const LONGEST_WAIT_MS = 15_000;
const POLL_MS = 25;
const GIVES_WAY = 'This takes far longer than usual, so other goals go first. It will be run again.';
/** After an overrun, a ticket lets others go first for this many times as long as its command had run. */
const YIELD_FACTOR = 4;

/** Work that waits for the queue's turn. */
export interface Ticket extends Watcher {
  /** What it is for. */
  changes: Change[];
  /** It only tests the commit that its change has started from. */
  isForBase?: boolean;
  /** Tickets that have the same one can share a turn. */
  readonly batchKey?: string;
  /** No later ticket may share its turn. */
  readonly endsBatch?: boolean;
  /** Whether another change will soon be able to share its turn. */
  expects?(other: Change): boolean;
  /** Called for the first ticket of a turn. It may be aborted, and is then called again in a later one. */
  run(turn: Turn): Promise<void>;
}

/** A ticket that does not end keeps its place. */
export interface Turn extends Watcher {
  tickets: Ticket[];
  end(ticket: Ticket): void;
  /** It takes no further part in this turn. */
  defer(ticket: Ticket): void;
}

interface Place {
  done: Deferred;
  enteredAt: number;
  /** How often its turn was ended because a command was overdue. */
  overruns: number;
  /** Until then it gets the turn only while nobody else wants it. */
  yieldsUntil: number;
  /** Why it is to leave, once its turn has ended. */
  error?: Error;
}

interface Context {
  clock: Clock;
  settings(): LandingSettings;
  /** The changes that are open or have yet to be cleared. */
  changes(): Iterable<Change>;
  onChange(): void;
  onFlaky(change: Change, evidence: string): Promise<void>;
}

/**
 * Gives out the queue's turn. There is one at a time, because many test suites use a fixed port or a shared database. A
 * command that hangs while another goal waits is ended. For a while it then runs only when the queue is idle, and after
 * that with twice the patience, so that one which is only slow still gets to its end.
 */
export class Turns {
  /** Those that are about to be offered together. */
  readonly announced = new Set<Change>();
  /** First come, first served. */
  private readonly places = new Map<Ticket, Place>();
  private current: { tickets: Set<Ticket>; abort: AbortController; yields: boolean } | undefined;
  private isPumping = false;
  private progressAt = 0;
  private readonly command: RunningCommand;

  constructor(private readonly context: Context) {
    const timeoutMs = (): number => context.settings().timeoutSeconds * 1000;
    this.command = new RunningCommand(context.clock, timeoutMs, () => this.giveWay());
  }

  /** Nothing while the queue is empty. */
  get view(): QueueView | undefined {
    if (this.places.size === 0) return undefined;
    const idsOf = (tickets: Iterable<Ticket>): string[] => [
      ...new Set([...tickets].flatMap(({ changes, isForBase }) => (isForBase ? [] : changes.map(({ id }) => id)))),
    ];
    const running = idsOf(this.current?.tickets ?? []);
    const waiting = idsOf(this.places.keys()).filter((id) => !running.includes(id));
    return { running, waiting, command: this.command.view };
  }

  /** Call it whenever something happens to a change. */
  noteProgress(): void {
    this.progressAt = Date.now();
  }

  /** Resolves when the ticket has ended. Rejects on abort, once nothing runs for it any more. */
  async take(ticket: Ticket): Promise<void> {
    const { signal } = ticket;
    signal.throwIfAborted();
    const done = new Deferred();
    this.places.set(ticket, { done, enteredAt: Date.now(), overruns: 0, yieldsUntil: 0 });
    const stopListening = onAbort(signal, () => this.withdraw(ticket, new Error('It was stopped.')));
    this.noteProgress();
    this.giveWay();
    this.context.onChange();
    void this.pump();
    try {
      await done.promise;
    } catch (error) {
      signal.throwIfAborted();
      throw error;
    } finally {
      stopListening();
    }
  }

  /** Takes a change out of the queue, or with none, all that have the turn. Gives the ids of the changes that this ends. */
  async cancel(change?: Change): Promise<string[]> {
    const running = change ? [] : [...(this.current?.tickets ?? [])];
    // A change that waits for the test of its base would otherwise start the same command again.
    const meant = change ? [change] : running.flatMap(({ changes, isForBase }) => (isForBase ? changes : []));
    const chosen = [...this.places].filter(
      ([ticket]) => running.includes(ticket) || ticket.changes.some((each) => meant.includes(each)),
    );
    for (const [ticket] of chosen) this.withdraw(ticket, new Refusal(CANCELLED));
    await Promise.allSettled(chosen.map(([, { done }]) => done.promise));
    return [...new Set(chosen.flatMap(([{ changes }]) => changes.map(({ id }) => id)))];
  }

  private withdraw(ticket: Ticket, error: Error): void {
    const place = this.places.get(ticket);
    if (!place || !this.current?.tickets.has(ticket)) return this.leave(ticket, error);
    place.error = error;
    this.current.abort.abort();
  }

  private leave(ticket: Ticket, error?: Error): void {
    const done = this.places.get(ticket)?.done;
    this.places.delete(ticket);
    this.current?.tickets.delete(ticket);
    if (error) done?.reject(error);
    else done?.resolve();
    this.context.onChange();
  }

  private async pump(): Promise<void> {
    if (this.isPumping) return;
    this.isPumping = true;
    for (let tickets = this.next(); tickets[0]; tickets = this.next())
      await (this.isWorthWaiting(tickets) ? sleep(POLL_MS) : this.give(tickets[0], new Set(tickets)));
    this.isPumping = false;
  }

  /** The first ticket, and those that can share its turn. After an overrun, that is only those of its own goal. */
  private next(): Ticket[] {
    const keyOf = (ticket: Ticket): string | undefined =>
      ticket.batchKey && ticket.batchKey + (this.places.get(ticket)?.overruns ? goalOf(ticket) : '');
    const [first, ...later] = [...this.places.keys()].sort((a, b) => Number(this.yields(a)) - Number(this.yields(b)));
    const key = first && keyOf(first);
    const peers = key === undefined ? [] : later.filter((ticket) => keyOf(ticket) === key);
    const batch = first ? [first, ...peers].slice(0, this.context.settings().batch) : [];
    return batch.slice(0, batch.findIndex(({ endsBatch }) => endsBatch) + 1 || undefined);
  }

  private yields(ticket: Ticket): boolean {
    return this.context.clock.now() < (this.places.get(ticket)?.yieldsUntil ?? 0);
  }

  private isWorthWaiting(tickets: Ticket[]): boolean {
    const [first] = tickets;
    if (first?.batchKey === undefined || tickets.length >= this.context.settings().batch) return false;
    if (tickets.at(-1)?.endsBatch) return false;
    const present = new Set(tickets.flatMap(({ changes }) => changes));
    return (
      Date.now() - this.progressAt < MOMENT_MS &&
      Date.now() - (this.places.get(first)?.enteredAt ?? 0) < LONGEST_WAIT_MS &&
      [...this.context.changes()].some(
        (change) => !present.has(change) && (this.announced.has(change) || first.expects?.(change)),
      )
    );
  }

  private async give(first: Ticket, tickets: Set<Ticket>): Promise<void> {
    const { command, context, places } = this;
    const abort = new AbortController();
    const patience = 2 ** (places.get(first)?.overruns ?? 0);
    this.current = { tickets, abort, yields: this.yields(first) };
    const turn: Turn = {
      tickets: [...tickets],
      signal: abort.signal,
      display: {
        announce(line) {
          command.begin(line, patience);
          for (const { display } of tickets) display?.announce(line);
          context.onChange();
        },
        print(text) {
          command.print(text);
          for (const { display } of tickets) display?.print(text);
          context.onChange();
        },
      },
      onFlaky: async (evidence) => first.changes[0] && context.onFlaky(first.changes[0], evidence),
      end: (ticket) => this.leave(ticket),
      defer: (ticket) => void tickets.delete(ticket),
    };
    try {
      await first.run(turn);
    } catch (error) {
      if (!abort.signal.aborted) for (const ticket of tickets) this.leave(ticket, asError(error));
    }
    command.end({ wasStopped: abort.signal.aborted });
    this.current = undefined;
    for (const [ticket, { error }] of places) if (error) this.leave(ticket, error);
  }

  /** Ends the turn if it holds up another goal, and its command is overdue or has lately been. */
  private giveWay(): void {
    const { current, places, command } = this;
    if (!current || current.abort.signal.aborted) return;
    const [first] = current.tickets;
    const others = [...places.keys()].filter((ticket) => first && goalOf(ticket) !== goalOf(first));
    if (others.length > 0 && command.isOverdue) {
      const yieldsUntil = this.context.clock.now() + YIELD_FACTOR * command.elapsedMs;
      for (const [ticket, place] of [...places].filter(([each]) => current.tickets.has(each))) {
        places.delete(ticket);
        places.set(ticket, { ...place, overruns: place.overruns + 1, yieldsUntil });
      }
    } else if (!current.yields || others.every((ticket) => this.yields(ticket))) return;
    for (const { display } of current.tickets) display?.print(`\r\n${GIVES_WAY}\r\n`);
    current.abort.abort();
  }
}

function goalOf({ changes: [change] }: Ticket): string {
  return change?.goal ?? change?.id ?? '';
}

function asError(error: unknown): Error {
  return error instanceof Error ? error : new Error(String(error));
}
