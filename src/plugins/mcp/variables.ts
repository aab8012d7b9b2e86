import os from 'node:os';
import path from 'node:path';
import type { Environment } from '../../system/child';

export interface Surroundings {
  folder: string;
  env: Environment;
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
