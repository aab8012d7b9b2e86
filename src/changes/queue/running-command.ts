import { afterAwake, type Clock } from '../../system/clock';
import type { Disposable } from '../../system/disposable';
import { redact } from '../../system/redact';
import { TextTail } from '../../system/text-tail';
import { readable } from '../script';
import type { QueueView } from '../view';

const SHOWN = 2000;
/** A command is overdue once it has taken this many times as long as it ever did, and at least `SHORTEST_MS`. */
const USUAL_FACTOR = 3;
const SHORTEST_MS = 15_000;

/** The `setup`, `verify` or hook line that runs in the queue: what it prints, and whether it takes far longer than usual. */
export class RunningCommand {
  isOverdue = false;
  /** The longest that each line has taken to end by itself. */
  private readonly usualMs = new Map<string, number>();
  private current: { line: string; startedAt: number; output: TextTail; timer: Disposable } | undefined;

  constructor(
    private readonly clock: Clock,
    private readonly timeoutMs: () => number,
    private readonly onOverdue: () => void,
  ) {}

  get view(): QueueView['command'] {
    if (!this.current) return undefined;
    const { line, startedAt, output } = this.current;
    return { line: redact(line), startedAt, output: readable(output.text).slice(-SHOWN).trimEnd() };
  }

  get elapsedMs(): number {
    return this.current ? this.clock.now() - this.current.startedAt : 0;
  }

  /** `patience` multiplies the time after which it is overdue. */
  begin(line: string, patience: number): void {
    this.end({ wasStopped: false });
    const usual = this.usualMs.get(line);
    const ms = usual === undefined ? this.timeoutMs() / USUAL_FACTOR : Math.max(SHORTEST_MS, USUAL_FACTOR * usual);
    const expire = (): void => {
      this.isOverdue = true;
      this.onOverdue();
    };
    const timer = afterAwake(ms * patience, expire, this.clock);
    this.current = { line, startedAt: this.clock.now(), output: new TextTail(2 * SHOWN), timer };
  }

  print(text: string): void {
    this.current?.output.add(text);
  }

  end({ wasStopped }: { wasStopped: boolean }): void {
    if (!this.current) return;
    const { line, timer } = this.current;
    const ms = this.elapsedMs;
    if (!wasStopped && ms < this.timeoutMs()) this.usualMs.set(line, Math.max(ms, this.usualMs.get(line) ?? 0));
    timer.dispose();
    [this.current, this.isOverdue] = [undefined, false];
  }
}
