import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { scratchDir } from '../../support/scratch';

/** There is no Windows here, so this shows the line that cmd.exe would be given, and not what it makes of it. */
const AS_ON_WINDOWS = `
  const spawned = (command, args, options) => {
    console.log(JSON.stringify({ command, args, verbatim: options.windowsVerbatimArguments }));
    return { emit() {} };
  };
  const [start, launch] = process.argv.slice(1);
  Object.defineProperty(process, 'platform', { value: 'win32' });
  require('cross-spawn');
  Object.defineProperty(process, 'platform', { value: ${JSON.stringify(process.platform)} });
  const { startChild } = require(start);
  require('node:child_process').spawn = spawned;
  Object.defineProperty(process, 'platform', { value: 'win32' });
  startChild(JSON.parse(launch), 'tag', {});
`;

describe('a Windows batch file in a folder with a space', () => {
  it('is given each argument in quotes, where & means nothing', () => {
    const cwd = path.join(scratchDir(), 'my tools');
    const command = path.join(cwd, 'agent.cmd');
    fs.mkdirSync(cwd);
    fs.writeFileSync(command, '@node agent.js %*\r\n', { mode: 0o755 });
    const launch = JSON.stringify({ command, args: ['a&b', 'say "c & d"'], cwd, env: {} });
    const start = require.resolve('../../../src/system/guard/start-child');
    const spawned = JSON.parse(
      execFileSync(process.execPath, ['--import=tsx', '-e', AS_ON_WINDOWS, start, launch]).toString(),
    );
    assert.deepEqual(
      [spawned.command, spawned.args.at(-1), spawned.verbatim],
      ['cmd.exe', `""${command}" "a&b" "say ""c & d""""`, true],
    );
  });
});
