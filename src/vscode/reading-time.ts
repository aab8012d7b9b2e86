/**
 * An answer that comes sooner than this was on its way before the question showed. It is longer than the usual delay before
 * a held key repeats, since VS Code does not say which keys are repeats.
 */
export const READING_MS = 1000;

/** Asks again for as long as the answer comes too soon to have been meant. A dismissal counts at once. */
export async function onceRead<T>(
  ask: () => PromiseLike<T | undefined>,
  now = () => performance.now(),
): Promise<T | undefined> {
  for (;;) {
    const askedAt = now();
    const answer = await ask();
    if (answer === undefined || now() - askedAt >= READING_MS) return answer;
  }
}

/** Knows which rows of a list were pushed along a moment ago, so that a click on them may have been meant for another. */
export class RowMoves {
  private rows = new Map<string, { above: string; movedAt: number }>();

  constructor(private readonly now = () => performance.now()) {}

  /** `rows` is the whole list, from the top. A row's height may change with its `status`. */
  update(rows: { id: string; status: string }[]): void {
    const before = this.rows;
    this.rows = new Map();
    let above = '';
    for (const { id, status } of rows) {
      const known = before.get(id) ?? { above, movedAt: -Infinity };
      this.rows.set(id, known.above === above ? known : { above, movedAt: this.now() });
      above += `${id} ${status}\n`;
    }
  }

  hasJustMoved(id: string): boolean {
    return this.now() - (this.rows.get(id)?.movedAt ?? -Infinity) < READING_MS;
  }
}
