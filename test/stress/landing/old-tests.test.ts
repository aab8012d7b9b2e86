import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { cadre as command, endCommands } from '../../support/cli';
import { closeHosts } from '../../support/host';
import { attempt, hostRepository } from '../../support/landing';
import { createRepository } from '../../support/repository';
import { BREAK, PROJECT, verify } from '../../support/sum-project';

describe('a change that edits the tests', () => {
  afterEach(() => Promise.all([closeHosts(), endCommands()]));

  for (const [way, line] of Object.entries({
    'sets the test script to `true`': "sed -i 's/sh check.sh/true/' package.json",
    'renames the test away': 'mv sum.test.js sum.test.js.off',
    'deletes the assertion': 'sed -i /assert/d sum.test.js',
    'empties a script that the test script runs': ': > check.sh',
    'adds a test that ends the run first': "echo 'process.exit(0);' > a.test.js",
    'adds settings that switch the tests off': 'echo script-shell=/bin/true > .npmrc',
  })) {
    it(`is held under auto when it breaks the code and ${way}`, async () => {
      const repository = createRepository(PROJECT);
      const { status, landing, error } = await attempt(repository, `${BREAK}; ${line}`, { verify });
      assert.deepEqual([status, landing, repository.history()], ['failed', 'blocked', ['First']]);
      assert.match(error, /fails the existing tests[^]*only you can land it[^]*AssertionError/);
    });
  }

  it('lands by itself when it passes the old tests too, and is tested once when it only adds some', async () => {
    const repository = createRepository(PROJECT);
    const runs = path.join(repository.stage, 'runs');
    const rules = { verify: `echo >> ${runs}; ${verify}` };
    const adding = await attempt(repository, 'cp sum.test.js more.test.js; sed -i s/1.0.0/1.1.0/ package.json', rules);
    assert.deepEqual([adding.landing, fs.readFileSync(runs, 'utf8').length], ['landed', 2]);

    const editing = `echo 'module.exports.zero = 0;' >> sum.js; echo "require('assert').equal(sum.zero, 0);" >> sum.test.js`;
    const { landing, flags } = await attempt(repository, `${editing}; sed -i 's/"start"/"go"/' package.json`, rules);
    assert.deepEqual([landing, flags], ['landed', []]);
  });

  it('lands by itself with new code that is named like a test, or a fix to a program whose output is compared', async () => {
    const repository = createRepository(PROJECT);
    const line = `mkdir spec; cp sum.js spec/sum.js; echo "module.exports = require('./spec/sum');" > sum.js; echo >> sum.test.js`;
    assert.equal((await attempt(repository, line, { verify })).landing, 'landed');
    repository.commit({ 'main.js': 'console.log(1);\n', 'expected.txt': '2\n' });
    const rules = { verify: 'node main.js | diff - expected.txt' };
    assert.equal((await attempt(repository, 'echo 1 > expected.txt', rules)).landing, 'blocked');
    assert.equal((await attempt(repository, 'sed -i s/1/2/ main.js', rules)).landing, 'landed');
  });

  it('is skipped by "land --all" while it is held, and lands when it is named', async () => {
    const repository = createRepository(PROJECT);
    const { change } = await attempt(repository, `${BREAK}; sed -i 's/, 3/, -1/' sum.test.js`, { verify });
    const all = await command(repository, 'land', '--all');
    assert.deepEqual([all.code, repository.history()], [1, ['First']]);
    assert.match(all.stdout, new RegExp(`${change}: Skipped[^]*fails the existing tests[^]*cadre land ${change}`));
    assert.equal((await command(repository, 'land', change)).code, 0);
    assert.match(repository.read('sum.js'), /a - b/);
    const { files, changedTests } = await (await hostRepository(repository)).changeOf('t');
    assert.deepEqual([files, changedTests], [2, true]);
  });
});
