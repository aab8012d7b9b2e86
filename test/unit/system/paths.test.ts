import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { expandHome, isInside, realPath } from '../../../src/system/paths';
import { scratchDir } from '../../support/scratch';

describe('paths', () => {
  it('takes a folder to hold itself and what is under it', () => {
    const inside = ['/a/b', '/a/b/', '/a/b/..c', '/a/b/c/../d'];
    const outside = ['/a', '/a/bc', '/a/b/../c'];
    assert.deepEqual(
      [...inside, ...outside].filter((target) => isInside('/a/b', target)),
      inside,
    );
  });

  it('finds where a write would land', () => {
    const root = scratchDir();
    fs.mkdirSync(`${root}/real/deep`, { recursive: true });
    const links = { link: 'real/deep', dangling: `${root}/link/missing`, loop: 'loop' };
    for (const [name, target] of Object.entries(links)) fs.symlinkSync(target, `${root}/${name}`);
    const landing = (target: string) => path.relative(root, realPath(`${root}/${target}`));
    assert.equal(landing('link/new/file'), 'real/deep/new/file');
    assert.equal(landing('link/../file'), 'real/file');
    assert.equal(landing('missing/../link'), 'real/deep');
    assert.equal(landing('dangling'), 'real/deep/missing');
    assert.equal(landing('loop/file'), 'loop/file');
  });

  it('expands only a leading ~ that stands alone', () => {
    const home = os.homedir();
    assert.deepEqual(['~', '~/a', '~a', 'a/~'].map(expandHome), [home, path.join(home, 'a'), '~a', 'a/~']);
  });
});
