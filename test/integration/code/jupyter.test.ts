import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { allGone } from '../../support/processes';
import { scratchDir } from '../../support/scratch';
import { until } from '../../support/until';
import { closeRigs, codeRig } from './rig';

describe('JupyterCI', () => {
  const interpreter = process.env.CADRE_TEST_PYTHON;
  let rig: Awaited<ReturnType<typeof codeRig>>;

  before(async () => {
    assert.ok(interpreter, 'Run this through "npm test", or set CADRE_TEST_PYTHON.');
    rig = await codeRig({ options: { python: interpreter } });
  });
  after(closeRigs);

  /** Cancels the turn once the cell has printed `word`. */
  async function cancelled(code: string, word: string) {
    const turn = new AbortController();
    const result = rig.call('JupyterCI', { code }, turn.signal);
    await until('the cell to start', () => rig.terminal.scrollback.includes(`\n${word}\r\n`));
    turn.abort();
    return result;
  }

  it('keeps state, works in the folder, and prints to the card and the terminal', async () => {
    assert.equal((await rig.python('import os, time\n茶 = 6')).text, '[No output.]');
    const { text, card, isError } = await rig.python('print(os.getcwd(), "🍵")\n茶 * 7');
    assert.deepEqual([text, card, isError], [`${rig.cwd} 🍵\n42\n`, text, false]);
    assert.match(rig.terminal.scrollback, /🍵\r\n42\r\n$/);
  });

  it('gives a traceback without colours, and does not wait for input', async () => {
    const { text, isError } = await rig.python('def f():\n    return 1 / 0\nf()');
    assert.match(text, /return 1 \/ 0.*\nZeroDivisionError: division by zero/s);
    assert.ok(isError && !text.includes('\x1b'));
    assert.match((await rig.python('input()')).text, /StdinNotImplementedError/);
  });

  it('returns a plot as an image', async () => {
    const { images } = await rig.python('import matplotlib.pyplot as plt\nplt.plot([1, 4, 9])\nplt.show()', 55);
    const kinds = images.map(({ mimeType, data }) => [mimeType, Buffer.from(data, 'base64').toString('ascii', 1, 4)]);
    assert.deepEqual(kinds, [['image/png', 'PNG']]);
  });

  it('cuts long output', async () => {
    const { text } = await rig.python('print("x" * 5_000_000 + "end")');
    assert.match(text, /^x{15000}\n\[… \d+ characters left out.*\]\nx+end\n$/);
  });

  it('interrupts a cell at its timeout or on cancel, and keeps the state', async () => {
    await rig.python('import time\nkept = 1');
    assert.match((await rig.python('time.sleep(600)', 1)).text, /interrupted after 1 seconds/);
    assert.match((await cancelled('print("up", flush=True)\ntime.sleep(600)', 'up')).text, /KeyboardInterrupt/);
    assert.equal((await rig.python('kept')).text, '1\n');
  });

  it('ends a kernel that ignores the interrupt', async () => {
    const deaf = 'import os, signal, time\nsignal.signal(signal.SIGINT, signal.SIG_IGN)';
    const { text } = await cancelled(`${deaf}\nprint(os.getpid(), "\\ndeaf", flush=True)\ntime.sleep(600)`, 'deaf');
    assert.match(text, /kernel was ended/);
    await allGone([parseInt(text)]);
  });

  it('starts a new kernel after one has died, and ends it with the agent', async () => {
    assert.match((await rig.python('import os\nkept = 1\nos._exit(1)')).text, /kernel died.*variables are lost/);
    const { text } = await rig.python('import os\nos.getpid(), "kept" in globals()');
    assert.match(text, /^\(\d+, False\)/);
    await rig.plugin.dispose();
    await allGone([parseInt(text.slice(1))]);
  });

  it('says what to do when Python or ipykernel is missing', async () => {
    const absent = await codeRig({ options: { python: 'no-such-python' } });
    await assert.rejects(absent.python('1'), /needs Python, and found no no-such-python/);
    const venv = scratchDir();
    execFileSync(interpreter, ['-m', 'venv', '--without-pip', venv]);
    const bare = await codeRig({ options: { python: path.join(venv, 'bin', 'python') } });
    await assert.rejects(bare.python('1'), /needs ipykernel.*-m pip install ipykernel/);
  });

  it('is not let past a deny rule by auto-approve or an allow rule', async () => {
    const { python, questions } = await codeRig({ policy: { allow: ['*'], deny: ['touch *'] } });
    await assert.rejects(python('!touch marker'), /Permission denied/);
    assert.equal(questions[0].detail, '!touch marker');
  });
});
