import fs from 'node:fs';
import path from 'node:path';
import { z } from 'zod';
import { PRIVATE_DIR, PRIVATE_FILE } from '../store/layout';
import { parseJson } from '../system/json';

const openJob = z.object({
  id: z.string(),
  /** For an agent's turn. A verification is of no use to a later controller. */
  turn: z
    .object({
      change: z.string(),
      /** The ids of the mail in its prompt. */
      mail: z.array(z.string()),
      /** The commit that it began from. */
      sent: z.string(),
      /** The commit whose files the worktree last had in common with the runner. */
      synced: z.string(),
    })
    .optional(),
  backend: z.string().optional(),
  /** The number of the last entry of its history that has cost money or has done something. */
  seen: z.number(),
  /** Only its workflow and its refs are left to remove. */
  isOver: z.boolean().optional(),
});
export type OpenJob = z.infer<typeof openJob>;

/** The jobs that a folder has on the Temporal server, each in a file, so that the next controller can collect or remove them. */
export class OpenJobs {
  private readonly folder: string;
  private loaded: Map<string, OpenJob> | undefined;

  constructor(stateDir: string) {
    this.folder = path.join(stateDir, 'jobs');
  }

  get all(): OpenJob[] {
    return [...this.jobs.values()];
  }

  /** The turn on this change whose result has yet to be collected. */
  on(change: string): OpenJob | undefined {
    return this.jobs.size === 0 ? undefined : this.all.find((job) => job.turn?.change === change && !job.isOver);
  }

  save(job: OpenJob): void {
    const file = this.fileOf(job);
    fs.mkdirSync(this.folder, PRIVATE_DIR);
    fs.writeFileSync(`${file}.new`, JSON.stringify(job), { mode: PRIVATE_FILE });
    fs.renameSync(`${file}.new`, file);
    this.jobs.set(job.id, job);
  }

  remove(job: OpenJob): void {
    fs.rmSync(this.fileOf(job), { force: true });
    this.jobs.delete(job.id);
  }

  private fileOf({ id }: OpenJob): string {
    return path.join(this.folder, `${id}.json`);
  }

  private get jobs(): Map<string, OpenJob> {
    if (this.loaded) return this.loaded;
    const names = fs.existsSync(this.folder) ? fs.readdirSync(this.folder) : [];
    const jobs = names
      .filter((name) => name.endsWith('.json'))
      .flatMap(
        (name) => openJob.safeParse(parseJson(fs.readFileSync(path.join(this.folder, name), 'utf8'))).data ?? [],
      );
    return (this.loaded = new Map(jobs.map((job) => [job.id, job])));
  }
}
