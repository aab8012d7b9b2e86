import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { cadre, endCommands } from '../support/cli';
import { closeHosts } from '../support/host';
import { runTeam } from '../support/teams';
import { createWorkspace } from '../support/workspace';

const under = (folder: string) => fs.readdirSync(folder, { recursive: true }).map((name) => path.join(folder, name));

describe('what Cadre exposes', () => {
  afterEach(() => Promise.all([closeHosts(), endCommands()]));

  it('is no shell word, path or terminal escape made of a name or a text', async () => {
    const workspace = createWorkspace({}, "my 项目 $(touch made) 'x'");
    const escapes = '\x1b]0;title\x07\x1b[2J\x9b2J\u202e\r';
    const names = ['../../../made', '--output=made', '$(touch made);`touch made`', `a${escapes}\nb`];
    const team = {
      name: names.join(' '),
      agents: names.map((name) => ({
        name,
        backend: { kind: 'process', command: 'printf', args: ['%s'], input: 'argument' },
      })),
      tasks: names.map((name) => ({ id: name, assignee: name, description: name })),
    };
    const { code, stderr, result } = await runTeam(workspace, team);
    assert.equal(code, 0, stderr);
    result.tasks.forEach(({ output }, index) => assert.ok(output.includes(names[index]), output));

    const commands = [
      ['run', 'team.yaml'],
      ['runs'],
      ['logs', '#4'],
      ['call', 'get_run', JSON.stringify({ run_id: result.runId })],
      ['logs', escapes],
      [escapes],
    ];
    for (const args of commands) {
      const printed = await cadre(workspace, ...args);
      assert.match(printed.stdout + printed.stderr, /\w/);
      assert.doesNotMatch(printed.stdout + printed.stderr, /(?![\n\t])[\p{Cc}\u202e]/u);
    }
    assert.deepEqual(
      under(path.dirname(workspace.folder)).filter((file) => path.basename(file) === 'made'),
      [],
    );
  });
});
