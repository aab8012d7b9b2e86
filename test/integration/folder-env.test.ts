import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { createProcesses } from '../../src/system/guard/client';
import { folderEnvironment } from '../../src/system/folder-env';
import { scratchDir } from '../support/scratch';

/** Whether a stand-in for direnv is asked about the folder `outer/inner`, with these files and variables. */
async function asksDirenv(files: string[], variables = {}): Promise<boolean> {
  const root = scratchDir();
  const folder = path.join(root, 'outer/inner');
  fs.mkdirSync(folder, { recursive: true });
  for (const file of files) fs.writeFileSync(path.join(root, file), '');
  fs.writeFileSync(path.join(root, 'direnv'), `#!/bin/sh\necho '{"ASKED": "yes"}'\n`, { mode: 0o755 });
  const processes = createProcesses(path.resolve(__dirname, '../../dist/guard.js'), root);
  try {
    return 'ASKED' in (await folderEnvironment({ PATH: root, ...variables }, { folder, isTrusted: true }, processes));
  } finally {
    await processes.dispose();
  }
}

describe("a folder's environment", () => {
  it('comes from direnv if it has a file in the folder or above it, or has loaded another folder', async () => {
    assert.ok(await asksDirenv(['outer/inner/.envrc']));
    assert.ok(await asksDirenv(['outer/.env']));
    assert.ok(await asksDirenv([], { DIRENV_DIR: '-/elsewhere' }));
  });

  it('does not wait for direnv where that has nothing to do', async () => {
    assert.equal(await asksDirenv([]), false);
  });
});
