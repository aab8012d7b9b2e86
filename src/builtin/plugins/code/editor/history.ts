import type { TextFile } from './text-file';

const MAX_CHARACTERS = 32_000_000;

export interface PastEdit {
  path: string;
  /** Absent if the edit created the file. */
  before: TextFile | undefined;
  after: string;
}

/** The edits that can be undone. The oldest are forgotten when they take too much memory. */
export class EditHistory {
  private readonly edits: PastEdit[] = [];

  add(edit: PastEdit): void {
    this.edits.push(edit);
    let kept = 0;
    const tooOld = this.edits.findLastIndex(({ before, after }) => {
      kept += after.length + (before?.text.length ?? 0);
      return kept > MAX_CHARACTERS;
    });
    this.edits.splice(0, Math.min(tooOld + 1, this.edits.length - 1));
  }

  last(path: string): PastEdit | undefined {
    return this.edits.findLast((edit) => edit.path === path);
  }

  remove(edit: PastEdit): void {
    this.edits.splice(this.edits.indexOf(edit), 1);
  }
}
