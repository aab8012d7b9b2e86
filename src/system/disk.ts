import fs from 'node:fs/promises';
import path from 'node:path';
import { codeOf } from './errors';

/** The file system as some process sees it. A failure has the system's error `code`. */
export interface Disk {
  read(file: string): Promise<Buffer>;
  /** Writes in place, and makes the folders above it. */
  write(file: string, bytes: Buffer): Promise<void>;
  /** Follows links. Nothing if there is no such file. */
  stat(file: string): Promise<{ kind: 'file' | 'directory' | 'other'; size: number } | undefined>;
  /** The names in a folder. That of a folder ends in `/`. */
  list(folder: string): Promise<string[]>;
  /** With all that is in it, if it is there. */
  remove(file: string): Promise<void>;
}

export const localDisk: Disk = {
  read: (file) => fs.readFile(file),
  async write(file, bytes) {
    await fs.mkdir(path.dirname(file), { recursive: true });
    await fs.writeFile(file, bytes);
  },
  async stat(file) {
    try {
      const stats = await fs.stat(file);
      return { kind: stats.isFile() ? 'file' : stats.isDirectory() ? 'directory' : 'other', size: stats.size };
    } catch (error) {
      if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return undefined;
      throw error;
    }
  },
  async list(folder) {
    const entries = await fs.readdir(folder, { withFileTypes: true });
    return entries.map((entry) => entry.name + (entry.isDirectory() ? '/' : ''));
  },
  remove: (file) => fs.rm(file, { recursive: true, force: true }),
};
