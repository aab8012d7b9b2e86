import fs from 'node:fs';
import path from 'node:path';

/** The folder that holds Cadre's `dist/` and `media/`, whether this code runs from a bundle or from its source. */
export function installationRoot(): string {
  for (let folder = __dirname; folder !== path.dirname(folder); folder = path.dirname(folder)) {
    if (fs.existsSync(path.join(folder, 'dist', 'guard.js'))) return folder;
  }
  throw new Error(`Cadre's dist/guard.js is not above ${__dirname}. Keep Cadre out of your bundle, or build it.`);
}
