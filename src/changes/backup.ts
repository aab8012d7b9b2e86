import fs from 'node:fs';
import path from 'node:path';
import { statsIn, withParents } from './checkout';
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
      const stats = statsIn(this.root, name);
      if (stats && !stats.isDirectory()) {
        this.saved.set(name, path.join(this.folder, String(at)));
        await duplicate(path.join(this.root, name), path.join(this.folder, String(at)));
      }
      if (!stats) for (const place of withParents(name)) if (!statsIn(this.root, place)) this.absent.add(place);
    }
  }

  async restore(): Promise<void> {
    const { root, saved } = this;
    // Deepest first, so that a folder is empty when its turn comes.
    for (const name of [...new Set([...this.absent, ...this.paths])].sort((a, b) => b.length - a.length)) {
      const [stats, copy, place] = [statsIn(root, name), saved.get(name), path.join(root, name)];
      if (!stats || (copy !== undefined && stats.ino === fs.lstatSync(copy).ino)) continue;
      if (!stats.isDirectory()) await fs.promises.rm(place);
      // It stays if it was there before, or if somebody else has put a file in it.
      else if ((copy !== undefined || this.absent.has(name)) && fs.readdirSync(place).length === 0)
        await fs.promises.rmdir(place);
    }
    for (const [name, copy] of saved) {
      if (statsIn(root, name)) continue;
      await fs.promises.mkdir(path.dirname(path.join(root, name)), { recursive: true });
      await duplicate(copy, path.join(root, name));
    }
  }

  async drop(): Promise<void> {
    await fs.promises.rm(this.folder, { recursive: true, force: true });
  }
}

async function duplicate(from: string, to: string): Promise<void> {
  const copy = (): Promise<void> => fs.promises.cp(from, to, { verbatimSymlinks: true, preserveTimestamps: true });
  // Some file systems have no hard links, and the git folder may lie on another one.
  await (fs.lstatSync(from).isFile() ? fs.promises.link(from, to).catch(copy) : copy());
}
