import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { buildSync } from 'esbuild';
import { reopen, upTo } from '../support/journal';
import { scratchDir } from '../support/scratch';

/** Makes a process kill itself just before its nth step on the file system. */
const DIE_AT_STEP = `(() => {
  const files = require('node:fs/promises');
  let left = Number(process.argv[3]);
  const step = (holder, name) => {
    const real = holder[name];
    holder[name] = async function (...args) {
      if (--left === 0) process.kill(process.pid, 'SIGKILL');
      const result = await real.apply(this, args);
      if (name === 'open') step(result, 'appendFile'), step(result, 'datasync');
      return result;
    };
  };
  for (const name of ['open', 'rename', 'rm', 'writeFile', 'mkdir']) step(files, name);
})();`;

describe('a journal whose writer is killed', () => {
  it('has every acknowledged event once, at whichever step of a compaction or a snapshot that happens', async () => {
    const [writer, seed] = [path.join(scratchDir(), 'writer.cjs'), scratchDir()];
    const entryPoints = [path.join(__dirname, 'journal-writer.ts')];
    buildSync({ entryPoints, outfile: writer, bundle: true, platform: 'node', banner: { js: DIE_AT_STEP } });
    await reopen(path.join(seed, 'journal.jsonl'), upTo(5), 100);

    const leftovers = new Set<string>();
    for (let step = 1; step <= 28; step++) {
      const folder = scratchDir();
      const file = path.join(folder, 'journal.jsonl');
      fs.cpSync(seed, folder, { recursive: true });
      const { signal, stdout, stderr } = spawnSync(process.execPath, [writer, file, String(step)], {
        encoding: 'utf8',
      });
      assert.equal(signal, 'SIGKILL', stderr);
      for (const name of fs.readdirSync(path.join(folder, 'history'))) leftovers.add(name.replace(/^\d+/, 'N'));
      if (!fs.existsSync(file)) leftovers.add('no journal');

      const acknowledged = 5 + stdout.split('\n').length - 1;
      const { state, damage } = await reopen(file);
      assert.ok(state.length >= acknowledged, `step ${step}`);
      assert.deepEqual([state, damage], [upTo(state.length), undefined]);
      await reopen(file, [-1, -2, -3], 100);
      assert.deepEqual((await reopen(file)).state, [...state, -1, -2, -3]);
    }
    assert.deepEqual([...leftovers].sort(), [
      'N.jsonl',
      'N.jsonl.gz',
      'draft.bin',
      'draft.gz',
      'no journal',
      'snapshot.bin',
    ]);
  });
});
