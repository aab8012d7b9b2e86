import { afterAwake } from '../../system/clock';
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
    private readonly timeoutMs: () => number,
    private readonly onOverdue: () => void,
  ) {}

  get view(): QueueView['command'] {
    if (!this.current) return undefined;
    const { line, startedAt, output } = this.current;
    return { line: redact(line), startedAt, output: readable(output.text).slice(-SHOWN).trimEnd() };
  }

  get elapsedMs(): number {
    return Date.now() - (this.current?.startedAt ?? Date.now());
  }

  /** `patience` multiplies the time after which it is overdue. */
  begin(line: string, patience: number): void {
    this.end({ wasStopped: false });
    const usual = this.usualMs.get(line);
    const ms = usual === undefined ? this.timeoutMs() / USUAL_FACTOR : Math.max(SHORTEST_MS, USUAL_FACTOR * usual);
    const timer = afterAwake(ms * patience, () => {
      this.isOverdue = true;
      this.onOverdue();
    });
    this.current = { line, startedAt: Date.now(), output: new TextTail(2 * SHOWN), timer };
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
