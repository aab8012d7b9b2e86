import type * as vscode from 'vscode';
import { z } from 'zod';

/** A glance at another tab is not leaving, and should not clear what the user has yet to read. */
const AWAY_MS = 60_000;

const markSchema = z.object({ since: z.number().optional(), left: z.number().optional() });
type Mark = z.infer<typeof markSchema>;

/** When the user last looked at one EA's dashboard. It is kept with the workspace. */
export class LastLook {
  private readonly key: string;
  private mark: Mark;

  constructor(
    private readonly state: vscode.Memento,
    folder: string,
    readonly ea: number,
  ) {
    this.key = `lastLook ${folder} ${ea}`;
    this.mark = markSchema.safeParse(state.get(this.key)).data ?? {};
  }

  get since(): number | undefined {
    return this.mark.since;
  }

  setLooking(looking: boolean): void {
    const { since, left } = this.mark;
    if (!looking) this.keep({ since, left: left ?? Date.now() });
    else if (left !== undefined) this.keep({ since: Date.now() - left > AWAY_MS ? left : since });
  }

  markRead(): void {
    this.keep({ since: Date.now() });
  }

  private keep(mark: Mark): void {
    this.mark = mark;
    void this.state.update(this.key, mark);
  }
}
