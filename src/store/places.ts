import fs from 'node:fs';
import path from 'node:path';
import { z } from 'zod';
import { parseJson } from '../system/json';
import { isInside, realPath } from '../system/paths';
import { readIfPresent, replaceFile } from './files';

const FILE = 'folder.json';
/** The state folder that a stored path lies in, under whatever home and name it had then. */
const SOME_STATE_DIR = /^.*?[\\/]folders[\\/][\w.-]*-[0-9a-f]{12}(?=[\\/](?:worktrees|runs|agents)[\\/])/s;

const record = z.object({
  /** Where the workspace folder is, and then where it was before. */
  paths: z.array(z.string()),
  /** What a rename leaves as it is. */
  identity: z.string(),
});

export function identityOf(folder: string): string {
  const { ino, birthtimeNs } = fs.statSync(folder, { bigint: true });
  // An inode's number may be reused for another folder, so it proves nothing without a creation time.
  return birthtimeNs > 0n ? `${ino}-${birthtimeNs}` : '';
}

/** What a state folder says of its workspace folder. */
export async function folderOfState(stateDir: string): Promise<z.infer<typeof record> | undefined> {
  return record.safeParse(parseJson((await readIfPresent(path.join(stateDir, FILE))).toString())).data;
}

/** Notes that the state is now that of `folder`. `former` is where that lay before, if the state does not know. */
export async function noteFolder(stateDir: string, folder: string, former: string[] = []): Promise<string[]> {
  const known = await folderOfState(stateDir);
  const now = { paths: [...new Set([folder, ...(known?.paths ?? former)])], identity: identityOf(folder) };
  const text = JSON.stringify(now);
  if (text !== JSON.stringify(known)) await replaceFile(path.join(stateDir, FILE), Buffer.from(text));
  return now.paths;
}

/** Gives where a stored path lies today, after `$CADRE_HOME` or the workspace folder has moved. */
export function relocator(stateDir: string, [folder = '', ...former]: string[]): (stored: string) => string {
  const state = realPath(stateDir);
  return (stored) => {
    if (SOME_STATE_DIR.test(stored) && !isInside(folder, stored)) return stored.replace(SOME_STATE_DIR, () => state);
    const old = isInside(folder, stored) ? undefined : former.find((each) => isInside(each, stored));
    return old === undefined ? stored : path.join(folder, path.relative(old, stored));
  };
}
