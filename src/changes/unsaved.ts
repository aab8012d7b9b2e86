import type { Buffers } from '../system/agent-files';
import { realPath } from '../system/paths';

/** A window sends its list again well within this time, so a window that has crashed holds nothing up for long. */
export const UNSAVED_LEASE_MS = 30_000;

/** The files that are open with unsaved changes: in the window that hosts the controller, or in one that is attached. */
export class Unsaved {
  private readonly windows = new Map<string, { files: Set<string>; until: number }>();

  constructor(private readonly buffers: Buffers | undefined) {}

  note(window: string, files: string[]): void {
    if (files.length === 0) this.windows.delete(window);
    else this.windows.set(window, { files: new Set(files.map(realPath)), until: Date.now() + UNSAVED_LEASE_MS });
  }

  has(file: string): boolean {
    const isListed = [...this.windows.values()].some(
      ({ files, until }) => until > Date.now() && files.has(realPath(file)),
    );
    return isListed || this.buffers?.unsavedText(file) !== undefined;
  }
}
