import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { closeHosts, host } from '../support/host';
import { scratchDir } from '../support/scratch';
import { createWorkspace } from '../support/workspace';
import { dependencies } from './package.json';
import { startRegistry } from './registry';
import { createSandbox, writeFiles } from './sandbox';
import { cadre, say, ScriptedModel, shell } from './scripted-model';
import { VENDORS } from './vendor-tools';

describe('a real agent in a desktop editor', function () {
  this.timeout(300_000);
  const node = process.execPath;
  let model: ScriptedModel;
  beforeEach(async () => (model = await ScriptedModel.start()));
  afterEach(async () => {
    await Promise.all([closeHosts(), model.stop()]);
    process.execPath = node;
  });

  const workspaceFor = (vendor: string) =>
    createWorkspace({ agent: { default: vendor }, permissions: { default: 'auto-approve' } });

  for (const vendor of VENDORS) {
    it(`${vendor} starts Cadre's server and not the editor, and delegates`, async () => {
      const workspace = workspaceFor(vendor);
      const env = { ...createSandbox(model.url).env, CADRE_HOME: workspace.home };
      const folder = path.join(scratchDir(), 'Visual Studio Code.app');
      const electron = `#!/bin/sh\n[ "$ELECTRON_RUN_AS_NODE" ] && exec '${node}' "$@"\ntouch '${folder}/opened'\n`;
      writeFiles(folder, { electron }, 0o755);
      process.execPath = path.join(folder, 'electron');
      model.script('Delegate.', [
        cadre('spawn_agent', { name: 'w', task: 'Work.', backend: 'scripted' }),
        say('Done.'),
      ]);
      await (await host(workspace, { environment: async () => env })).ask('Delegate.');
      assert.deepEqual([fs.readdirSync(folder), workspace.prompts('w').length], [['electron'], 1]);
    });
  }

  it("gemini, fetched by npx, works in a project that demands pnpm, and with that project's settings", async () => {
    const workspace = workspaceFor('gemini');
    const { bin, env } = createSandbox(model.url);
    const name = '@google/gemini-cli';
    const registry = await startRegistry({
      manifest: { name, version: dependencies[name], bin: { gemini: 'start' } },
      files: { start: fs.readFileSync(path.join(bin, 'gemini'), 'utf8') },
    });
    fs.rmSync(path.join(bin, 'gemini'));
    writeFiles(workspace.folder, {
      'package.json': JSON.stringify({ devEngines: { packageManager: { name: 'pnpm' } } }),
      '.gemini/settings.json': JSON.stringify({ context: { fileName: 'RULES.md' } }),
      '.gemini/.env': 'OF_THE_PROJECT=yes\n',
      'RULES.md': 'Always mind the gap.',
    });
    const script = model.script('Look.', [
      shell('echo "$OF_THE_PROJECT $PWD $(cd / && npm prefix -g)" > seen'),
      say('Done.'),
    ]);
    const environment = async () => ({ ...env, npm_config_offline: 'false', npm_config_registry: registry.url });
    await (await host(workspace, { environment, trustsFolder: true })).ask('Look.');
    assert.match(script.seen[0].system + script.seen[0].conversation, /Always mind the gap\./);
    assert.equal(workspace.read('seen'), `yes ${workspace.folder} ${path.resolve(node, '../..')}\n`);
  });
});
