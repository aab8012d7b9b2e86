import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { cadre, endCommands } from '../support/cli';
import { scratchDir } from '../support/scratch';
import { createSandbox } from './sandbox';
import { ScriptedModel } from './scripted-model';

describe('cadre doctor, with real agents', function () {
  this.timeout(120_000);
  let model: ScriptedModel;
  before(async () => (model = await ScriptedModel.start()));
  after(() => Promise.all([endCommands(), model.stop()]));

  async function agents(signedIn: boolean, uninstalled: string[] = []) {
    const { env, bin } = createSandbox(model.url, { signedIn });
    for (const name of uninstalled) fs.rmSync(path.join(bin, name));
    const { code, stdout, stderr } = await cadre({ folder: scratchDir(), env }, 'doctor', '--json');
    assert.equal(code, 0, stderr);
    return Object.fromEntries(JSON.parse(stdout).checks.map((check) => [check.backend, check]));
  }

  it('learns from each that it is signed out, and says so of the one that does not tell', async () => {
    const { claude, codex, gemini, opencode } = await agents(false);
    assert.deepEqual([claude.state, codex.state, gemini.state], ['sign-in', 'sign-in', 'sign-in']);
    assert.match(claude.fix.text, /ANTHROPIC_API_KEY/);
    assert.equal(gemini.fix.command, 'gemini');
    assert.match(opencode.detail, /Only a prompt will show/);
  });

  it('finds each ready with a key, downloads none, and sends the model nothing', async () => {
    const everything = model.script('', []);
    const { claude, codex, gemini, opencode } = await agents(true, ['opencode']);
    for (const { name, detail } of [claude, codex, gemini]) assert.match(detail, /has credentials/, name);
    assert.deepEqual([opencode.state, opencode.detail], ['missing', 'It is not installed.']);
    assert.match(opencode.fix.command, /^npm install --global opencode-ai@/);
    assert.deepEqual(everything.seen, []);
  });
});
