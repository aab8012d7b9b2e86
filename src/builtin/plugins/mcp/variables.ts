import os from 'node:os';
import path from 'node:path';
import type { Environment } from '../../../system/child';
import type { Workplace } from '../../workplace';

export interface Surroundings {
  /** Where the server works. That of an agent in a worktree must not change the user's checkout. */
  folder: string;
  /** The workspace folder itself, which has the ignored files that a worktree may lack. */
  original: string;
  env: Environment;
}

export function surroundingsOf({ workspace, cwd, env }: Workplace): Surroundings {
  const original = workspace?.folder ?? cwd;
  return { folder: workspace?.worktree ?? original, original, env };
}

/** Fills in `${NAME}`, `${NAME:-default}`, `${env:NAME}` and VS Code's own variables. Throws for one that is not set. */
export function expand(text: string, { folder, env }: Surroundings): string {
  const own = new Map([
    ['workspaceFolder', folder],
    ['workspaceFolderBasename', path.basename(folder)],
    ['userHome', os.homedir()],
    ['pathSeparator', path.sep],
    ['/', path.sep],
  ]);
  return text.replace(
    /\$\{(env:|input:)?([^{}]+?)(?::-([^{}]*))?\}/g,
    (_all, kind?: string, name?: string, fallback?: string) => {
      // VS Code prompts for an input and keeps the answer where no other extension can read it.
      const variable = kind === 'input:' ? String(name).toUpperCase().replace(/\W/g, '_') : String(name);
      const value = (kind ? undefined : own.get(variable)) ?? (env[variable] || fallback) ?? env[variable];
      if (value === undefined) throw new Error(`It needs the environment variable ${variable}, which is not set.`);
      return value;
    },
  );
}
