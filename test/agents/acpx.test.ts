import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import path from 'node:path';
import { promisify } from 'node:util';
import { quoteCommand } from '../../src/system/shell-line';
import { CLI } from '../support/cli';
import { spawn } from '../support/host';
import { allGone } from '../support/processes';
import { createWorkspace, type Workspace } from '../support/workspace';

const ACPX = path.join(__dirname, 'node_modules/acpx/dist/cli.js');

describe('the acpx client on cadre acp', function () {
  this.timeout(90_000);
  let workspace: Workspace;

  async function acpx(...args: string[]) {
    const agent = quoteCommand([process.execPath, CLI, 'acp']);
    const options = { cwd: workspace.folder, env: workspace.env };
    return (await promisify(execFile)(process.env.CADRE_TEST_NODE, [ACPX, '--agent', agent, ...args], options)).stdout;
  }

  beforeEach(() => void (workspace = createWorkspace()));
  afterEach(() => allGone(workspace.log().map(({ pid }) => pid)));

  it('completes a prompt that takes a worker, whose command it approves', async () => {
    workspace.script({
      'make the file': [spawn('maker', 'touch it'), { say: 'Delegated.' }],
      'touch it': [{ run: 'touch made' }, { say: 'TOUCHED' }],
      TOUCHED: [{ say: 'The file is there.' }],
    });
    const output = await acpx('--approve-all', 'exec', 'make the file');
    assert.match(output, /Delegated\.[^]*maker wants to run: touch made[^]*The file is there\.[^]*\[done\] end_turn/);
    assert.match(output, /\[plan\][^]*maker: touch it/);
    assert.ok(workspace.has('made'));
  });

  it('goes on with a saved session in a new process', async () => {
    await acpx('sessions', 'new');
    try {
      const output = await acpx('--format', 'json', 'prompt', 'hello');
      const messages = output
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line));
      const methods = messages.map(({ method }) => method);
      assert.deepEqual([methods.includes('session/load'), methods.includes('session/new')], [true, false]);
      assert.equal(messages.at(-1).result.stopReason, 'end_turn');
      assert.deepEqual(workspace.prompts('ea'), ['hello']);
    } finally {
      await acpx('sessions', 'close');
    }
  });
});
