import type { Report } from './protocol';

/** Long enough for a quick command to end, so that the controller is woken once for it. */
const PATIENCE_MS = 5;

/** Sends the guard's reports to the controller, in order, and those of one turn of the event loop in one write. */
export class Reports {
  private unsent: Report[] = [];
  private waiting: (() => void)[] = [];
  private due: NodeJS.Immediate | undefined;
  private patience: NodeJS.Timeout | undefined;

  constructor(private readonly onBroken: () => void) {}

  /** `onSent` is called once the report has left this process, or never will. */
  send(report: Report, onSent?: () => void): void {
    this.unsent.push(report);
    this.due ??= setImmediate(() => this.flush());
    if (onSent) this.waiting.push(onSent);
  }

  /** For one that can wait a moment for the next. */
  sendSoon(report: Report): void {
    this.unsent.push(report);
    this.patience ??= setTimeout(() => this.flush(), PATIENCE_MS);
  }

  private flush(): void {
    const { unsent, waiting } = this;
    clearImmediate(this.due);
    clearTimeout(this.patience);
    [this.unsent, this.waiting, this.due, this.patience] = [[], [], undefined, undefined];
    // This never throws: with a callback, a closed channel is told to that.
    process.send?.(unsent, (error: Error | null) => {
      if (error) this.onBroken();
      for (const onSent of waiting) onSent();
    });
  }
}
