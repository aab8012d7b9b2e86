import fs from 'node:fs';
import path from 'node:path';
import { codeOf } from '../system/errors';
import { gitDirOf } from './repository';

/**
 * Some paths of a checkout as they were before git replaced them. Git deletes a file and writes a new one, so a hard link
 * keeps the old content. It takes no room, and can be put back on a disk that is full.
 */
export class Backup {
  private readonly saved = new Map<string, string>();
  /** The paths that held nothing, and the folders above them that were not there. */
  private readonly absent = new Set<string>();

  private readonly folder: string;

  constructor(
    private readonly root: string,
    commit: string,
    private readonly paths: string[],
  ) {
    this.folder = path.join(gitDirOf(root), `cadre-backup-${commit}`);
  }

  async take(): Promise<void> {
    await this.drop();
    await fs.promises.mkdir(this.folder);
    for (const [at, name] of this.paths.entries()) {
      const file = path.join(this.root, name);
      const stats = statsOf(file);
      if (stats && !stats.isDirectory()) {
        const copy = path.join(this.folder, String(at));
        await duplicate(file, copy);
        this.saved.set(file, copy);
      }
      for (let place = file; !statsOf(place); place = path.dirname(place)) this.absent.add(place);
    }
  }

  async restore(): Promise<void> {
    // Deepest first. A folder stays if somebody else has put a file in it.
    for (const place of [...this.absent].sort((a, b) => b.length - a.length)) await removeIfAlone(place);
    for (const name of this.paths) {
      const file = path.join(this.root, name);
      const copy = this.saved.get(file);
      if (copy === undefined || statsOf(file)?.ino !== statsOf(copy)?.ino)
        await removeIfAlone(file, copy === undefined);
    }
    for (const [file, copy] of this.saved) {
      if (statsOf(file)) continue;
      await fs.promises.mkdir(path.dirname(file), { recursive: true });
      await duplicate(copy, file);
    }
  }

  async drop(): Promise<void> {
    await fs.promises.rm(this.folder, { recursive: true, force: true });
  }
}

function statsOf(file: string): fs.Stats | undefined {
  try {
    return fs.lstatSync(file);
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}

async function removeIfAlone(place: string, keepsFolder = false): Promise<void> {
  const stats = statsOf(place);
  if (stats && !stats.isDirectory()) await fs.promises.rm(place);
  else if (stats && !keepsFolder && (await fs.promises.readdir(place)).length === 0) await fs.promises.rmdir(place);
}

async function duplicate(from: string, to: string): Promise<void> {
  const copy = (): Promise<void> => fs.promises.cp(from, to, { verbatimSymlinks: true, preserveTimestamps: true });
  // Some file systems have no hard links, and the git folder may lie on another one.
  await (statsOf(from)?.isFile() ? fs.promises.link(from, to).catch(copy) : copy());
}
