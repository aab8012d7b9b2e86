import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

const REMOVE_WITHIN_MS = 20_000;

let root: string | undefined;

/** A new empty folder, removed when the test process ends. */
export function scratchDir(): string {
  if (!root) {
    const made = (root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'cadre-'))));
    process.on('exit', () => remove(made));
  }
  return fs.mkdtempSync(root + path.sep);
}

/** An agent that is just being ended may still write to its home. Node's own retries do not list a folder again. */
function remove(folder: string): void {
  const deadline = Date.now() + REMOVE_WITHIN_MS;
  for (;;) {
    try {
      return fs.rmSync(folder, { recursive: true, force: true, maxRetries: 1 });
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}
