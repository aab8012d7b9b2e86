import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

let root: string | undefined;

/** A new empty folder, removed when the test process ends. */
export function scratchDir(): string {
  if (!root) {
    const made = (root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'cadre-'))));
    process.on('exit', () => fs.rmSync(made, { recursive: true, force: true, maxRetries: 3 }));
  }
  return fs.mkdtempSync(root + path.sep);
}
