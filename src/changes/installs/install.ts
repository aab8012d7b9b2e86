import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { z } from 'zod';
import { readIfPresent, replaceFile, unlessMissing } from '../../store/files';
import { PRIVATE_DIR } from '../../store/layout';
import { Admission } from '../../system/admission';
import { parseJson } from '../../system/json';
import { statsIn } from '../checkout';
import type { Worktree } from '../worktree';
import { rename } from '../../system/rename';
import { copyFolder, erase, moveFolder, type Copier } from './folders';
import { placeIn, type Output } from './output';

const SPARES = 4;

const manifest = z.union([
  z.object({ reason: z.string() }),
  z.object({ root: z.string(), entries: z.array(z.string()), placed: z.array(z.string()) }),
]);

/** What an install holds, or why it cannot be reused. */
export type Manifest = Output | { reason: string };

/**
 * The output of `setup` for one version of its inputs, kept in a folder of Cadre's. Each worktree gets a copy and never
 * a link, so nothing that runs there can alter the original. A few spare copies are kept ready.
 */
export class Install {
  /** Held while it is built, and while a spare copy is made or taken. */
  readonly lock = new Admission();
  /** How many are using it. */
  users = 0;
  private readonly manifest: string;
  private readonly files: string;
  private readonly spares: string;

  constructor(
    readonly folder: string,
    private readonly copier: Copier,
  ) {
    this.manifest = path.join(folder, 'manifest.json');
    this.files = path.join(folder, 'files');
    this.spares = path.join(folder, 'spares');
  }

  /** Nothing if it has not been built in full. */
  async read(): Promise<Manifest | undefined> {
    return manifest.safeParse(parseJson((await readIfPresent(this.manifest)).toString())).data;
  }

  /** Takes the output out of the worktree in which it was made. */
  async store(output: Output, from: Worktree, signal: AbortSignal): Promise<void> {
    await this.remove();
    await fs.promises.mkdir(this.spares, PRIVATE_DIR);
    const original = await this.takeOut(output, from, signal);
    // The original may be hard-linked to a package manager's store, which agents write to.
    await copyFolder(this.copier, original, this.files, signal);
    await this.keepAsSpare(original);
    await replaceFile(this.manifest, Buffer.from(JSON.stringify(output)));
  }

  /** Notes why it cannot be reused, so that it is not built again. */
  async refuse(reason: string): Promise<void> {
    await fs.promises.mkdir(this.folder, PRIVATE_DIR);
    await replaceFile(this.manifest, Buffer.from(JSON.stringify({ reason })));
  }

  /**
   * Returns false, and changes nothing, if the worktree has files of its own in the way. `isReplaceable` says which of
   * them may be replaced.
   */
  async putInto(
    worktree: Worktree,
    output: Output,
    isReplaceable: (entry: string) => Promise<boolean>,
    signal: AbortSignal,
  ): Promise<boolean> {
    for (const entry of output.entries) if (!(await hasRoomFor(worktree, entry, isReplaceable))) return false;
    const copy = (await this.lock.run(() => this.takeSpare(), signal)) ?? (await this.newCopy(signal));
    try {
      for (const [at, entry] of output.entries.entries()) {
        await erase(placeIn(worktree, entry));
        await moveFolder(this.copier, path.join(copy, String(at)), placeIn(worktree, entry), signal);
      }
    } finally {
      await erase(copy);
    }
    for (const file of output.placed) await relocate(placeIn(worktree, file), output.root, worktree.root);
    await fs.promises.utimes(this.folder, new Date(), new Date());
    return true;
  }

  /** The manifest goes first, so that half of it is never taken for the whole. */
  async remove(): Promise<void> {
    await erase(this.manifest);
    await erase(this.folder);
  }

  /** For a worktree that is about to go, and whose copy nothing has touched. That saves deleting one and making another. */
  async takeBack(worktree: Worktree, output: Output, signal: AbortSignal): Promise<void> {
    if ((await this.spareNames()).length >= SPARES) return;
    for (const file of output.placed) await relocate(placeIn(worktree, file), worktree.root, output.root);
    await this.keepAsSpare(await this.takeOut(output, worktree, signal));
  }

  async makeSpare(signal: AbortSignal): Promise<void> {
    await this.lock.run(async () => {
      if ((await this.spareNames()).length === 0) await this.keepAsSpare(await this.newCopy(signal));
    }, signal);
  }

  async dropSpares(): Promise<void> {
    for (let spare = await this.takeSpare(); spare !== undefined; spare = await this.takeSpare()) await erase(spare);
  }

  private spareNames(): Promise<string[]> {
    return unlessMissing(fs.promises.readdir(this.spares), []);
  }

  private keepAsSpare(copy: string): Promise<void> {
    return rename(copy, path.join(this.spares, path.basename(copy)));
  }

  /** Hold the lock. */
  private async takeSpare(): Promise<string | undefined> {
    const [name] = await this.spareNames();
    if (name === undefined) return undefined;
    await rename(path.join(this.spares, name), path.join(this.folder, name));
    return path.join(this.folder, name);
  }

  private async takeOut({ entries }: Output, from: Worktree, signal: AbortSignal): Promise<string> {
    const copy = this.newName();
    await fs.promises.mkdir(copy);
    for (const [at, entry] of entries.entries())
      await moveFolder(this.copier, placeIn(from, entry), path.join(copy, String(at)), signal);
    return copy;
  }

  private async newCopy(signal: AbortSignal): Promise<string> {
    const copy = this.newName();
    await copyFolder(this.copier, this.files, copy, signal).catch(async (error: unknown) => {
      await erase(copy);
      throw error;
    });
    return copy;
  }

  private newName(): string {
    return path.join(this.folder, UNFINISHED + randomBytes(6).toString('hex'));
  }
}

/** What the names of copies that are not in use yet begin with. A killed controller leaves them behind. */
export const UNFINISHED = 'copy-';

/** A link on the way to it could lead out of the worktree. */
async function hasRoomFor(
  worktree: Worktree,
  entry: string,
  isReplaceable: (entry: string) => Promise<boolean>,
): Promise<boolean> {
  if (entry.startsWith('/')) return true;
  const folder = path.posix.dirname(entry);
  const isReachable = folder === '.' || statsIn(worktree.root, folder)?.isDirectory() === true;
  return isReachable && (!statsIn(worktree.root, entry) || isReplaceable(entry));
}

/** Makes a text file or a link that names the place where it was built name its new one. */
async function relocate(file: string, from: string, to: string): Promise<void> {
  const stats = await fs.promises.lstat(file);
  const [was, now] = [from, to].map((place) => Buffer.from(place).toString('latin1'));
  const before = await (stats.isSymbolicLink()
    ? fs.promises.readlink(file, 'latin1')
    : fs.promises.readFile(file, 'latin1'));
  const after = Buffer.from(before.split(was ?? '').join(now), 'latin1');
  await fs.promises.rm(file);
  await (stats.isSymbolicLink()
    ? fs.promises.symlink(after, file, 'junction')
    : fs.promises.writeFile(file, after, { mode: stats.mode }));
}
