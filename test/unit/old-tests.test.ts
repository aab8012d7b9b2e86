import assert from 'node:assert/strict';
import { isTestOrItsData, isTestSettings } from '../../src/changes/checks/test-files';
import { restorerOf } from '../../src/changes/checks/test-parts';
import { scriptsBehind } from '../../src/changes/checks/verify-scripts';
import { Git } from '../../src/changes/git';
import { createRepository } from '../support/repository';

describe('the parts of a change that count as its tests', () => {
  it('are tests, their data and their settings, and no code with a similar name', () => {
    const counts = (file: string) => isTestOrItsData(file) || isTestSettings(file);
    const tests = `a/b_test.go src/__snapshots__/a.snap testdata/in.txt conftest.py vitest.config.mts .mocharc.yml
      tsconfig.build.json Makefile App.Tests/A.cs src/test/java/A.java jest.e2e.config.js tox.ini`;
    const code = 'src/contest.js src/latest.py attestation/a.go src/config.ts package-lock.json README.md';
    assert.deepEqual(
      tests.split(/\s+/).filter((file) => !counts(file)),
      [],
    );
    assert.deepEqual(code.split(' ').filter(counts), []);
  });

  it('are restored in a file that holds other things too, and those stay as the change has them', () => {
    const restored = (file: string, before: string, after: string) => restorerOf(file)(before, after);
    assert.deepEqual(
      JSON.parse(restored('p/package.json', '{"scripts":{"test":"jest"}}', '{"scripts":{},"jest":{},"version":"2"}')),
      { scripts: { test: 'jest' }, version: '2' },
    );
    assert.equal(
      restored(
        'pyproject.toml',
        '[project]\nversion = "1"\n[tool.pytest.ini_options]\ntestpaths = ["tests"]\n',
        '[tool.pytest.ini_options]\r\naddopts = "--co"\r\n[project]\r\nversion = "2"\r\n',
      ),
      '[project]\r\nversion = "2"\n\n[tool.pytest.ini_options]\ntestpaths = ["tests"]\n',
    );
    const module = '#[cfg(test)]\nmod tests {\n    fn t() {\n        assert!(f());\n    }\n}\n';
    assert.equal(restored('src/lib.rs', `fn old() {}\n\n${module}`, 'fn new() {}\n'), `fn new() {}\n\n${module}`);
    assert.equal(restored('pom.xml', '<a/>', '<a/>\n<skipTests>true</skipTests>'), '<a/>');
    for (const file of ['pyproject.toml', 'pom.xml', 'src/lib.rs', 'package.json'])
      assert.equal(restored(file, '{"a":1}', '{"a":2}'), '{"a":2}');
  });

  it('include the scripts that `verify` runs, and not the code that they only read or that other scripts run', async () => {
    const scripts = {
      test: 'run-s check:*',
      'check:a': 'CI=1 node --no-warnings tools/a.js src/x.js',
      start: 'node src/y.js',
    };
    const files = {
      'package.json': JSON.stringify({ scripts }),
      Makefile: 'check:\n\t@cd tools && ./b\n',
      'tools/b': '#!/bin/sh\n. "$HERE/c.sh"; grep -c ok src/y.js\n',
      ...Object.fromEntries(['tools/a.js', 'tools/c.sh', 'src/x.js', 'src/y.js'].map((file) => [file, ''])),
    };
    const { folder, env } = createRepository(files);
    const found = await scriptsBehind(Git.in(folder, env), 'HEAD', ['npm test && make check']);
    assert.deepEqual([...found].sort(), ['Makefile', 'tools/a.js', 'tools/b', 'tools/c.sh']);
  });
});
