import type { Files } from '../backends/contract';
import { readText, writeText } from '../system/text';

/** An editor's files with unsaved changes. */
export interface Buffers {
  /** Absent unless the file is open with unsaved changes. */
  unsavedText(path: string): string | undefined;
  /** Replaces the buffer's text, as an edit that can be undone, and saves it. */
  replace(path: string, text: string): Promise<void>;
}

/** One agent's view of the files. It may overwrite unsaved changes only if it has seen them. */
export function agentFiles(buffers: Buffers | undefined): Files {
  const seen = new Map<string, string>();
  return {
    async read(path) {
      const unsaved = buffers?.unsavedText(path);
      if (unsaved === undefined) return readText(path);
      seen.set(path, unsaved);
      return unsaved;
    },
    peek: async (path) => buffers?.unsavedText(path) ?? readText(path),
    async write(path, text) {
      const unsaved = buffers?.unsavedText(path);
      if (!buffers || unsaved === undefined) return writeText(path, text);
      if (seen.get(path) !== unsaved) {
        throw new Error(
          `${path} has unsaved changes that you have not read. Read it again, or ask the user to save it.`,
        );
      }
      seen.delete(path);
      return buffers.replace(path, text);
    },
  };
}
