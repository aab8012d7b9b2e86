import { localDisk, type Disk } from './disk';
import { readText, writeText } from './text';

/** Text files as the user sees them, unsaved buffers included. No call asks permission. */
export interface Files {
  /** The bytes that are saved. */
  readonly disk: Disk;
  /** Rejects with the code `ENOENT` if there is no such file. */
  read(path: string): Promise<string>;
  /** As `read`, for text that the agent is not shown. */
  peek(path: string): Promise<string>;
  /** Whether the file is open with unsaved changes, so that its bytes on disk are not what the user sees. */
  isUnsaved(path: string): boolean;
  /** Rejects if that would lose unsaved changes that the agent has not read. */
  write(path: string, text: string): Promise<void>;
}

/** An editor's files with unsaved changes. */
export interface Buffers {
  /** Absent unless the file is open with unsaved changes. */
  unsavedText(path: string): string | undefined;
  /** Replaces the buffer's text, as an edit that can be undone, and saves it. */
  replace(path: string, text: string): Promise<void>;
}

/** One agent's view of the files. It may overwrite unsaved changes only if it has seen them. */
export function agentFiles(buffers: Buffers | undefined, disk = localDisk): Files {
  const seen = new Map<string, string>();
  return {
    disk,
    async read(path) {
      const unsaved = buffers?.unsavedText(path);
      if (unsaved === undefined) return readText(path, disk);
      seen.set(path, unsaved);
      return unsaved;
    },
    isUnsaved: (path) => buffers?.unsavedText(path) !== undefined,
    peek: async (path) => buffers?.unsavedText(path) ?? readText(path, disk),
    async write(path, text) {
      const unsaved = buffers?.unsavedText(path);
      if (!buffers || unsaved === undefined) return writeText(path, text, disk);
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
