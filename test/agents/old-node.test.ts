import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { acpBackend } from '../../src/backends/acp/backend';
import { presets } from '../../src/backends/acp/presets';
import type { Processes } from '../../src/system/child';
import { ask, Host, startProcesses } from '../support/acp-host';
import { scratchDir } from '../support/scratch';
import { dependencies } from './package.json';
import { startRegistry } from './registry';
import { AGENT_MODULES, agentNode, createSandbox, writeFiles } from './sandbox';
import { say, ScriptedModel, shell } from './scripted-model';

describe("Claude Code's adapter, where the usual Node.js is too old for it", () => {
  let processes: Processes;
  let model: ScriptedModel;

  before(async () => {
    processes = startProcesses();
    model = await ScriptedModel.start();
  });

  after(async () => {
    await processes.dispose();
    await model.stop();
  });

  async function nodeOfItsCommands(install: (bin: string, host: Host) => void): Promise<string> {
    const [old, newer] = [scratchDir(), path.join(scratchDir(), "Pat's programs")];
    fs.mkdirSync(newer);
    // It runs `npx`, but not the adapter.
    const oldNode = `#!/bin/sh\ncase "$1" in\n--version) echo v20.19.0;;\n*claude-agent-acp*) exit 1;;\n*) exec '${process.execPath}' "$@";;\nesac\n`;
    writeFiles(old, { node: oldNode }, 0o755);
    fs.symlinkSync(agentNode(), path.join(newer, 'node'));
    const { home, env } = createSandbox(model.url);
    fs.rmSync(path.join(home, '.profile'));
    const host = new Host(processes, { ...env, PATH: [old, newer, '/usr/bin', '/bin'].join(path.delimiter) });
    install(old, host);
    model.script('Which Node', [shell('node --version'), say('That one.')]);
    const conversation = await acpBackend(presets.claude ?? assert.fail()).open(host.trustedContext());
    await ask(conversation, 'Which Node is it?');
    await conversation.dispose();
    return host.output.trim();
  }

  it("runs on a newer one when it is installed, and leaves the user's own to its commands", async () => {
    const version = await nodeOfItsCommands((bin) => {
      fs.symlinkSync(path.join(AGENT_MODULES, '.bin', 'claude-agent-acp'), path.join(bin, 'claude-agent-acp'));
    });
    assert.equal(version, 'v20.19.0');
  });

  it('does the same through npx, whatever npm and Node.js the project demands', async () => {
    const name = '@agentclientprotocol/claude-agent-acp';
    const manifest = { name, version: dependencies[name], bin: { 'claude-agent-acp': 'dist/index.js' } };
    const files = { 'dist/index.js': `import(${JSON.stringify(path.join(AGENT_MODULES, name, 'dist/index.js'))});` };
    const registry = await startRegistry({ manifest, files });
    const version = await nodeOfItsCommands((bin, { cwd, env }) => {
      // The agents' Node.js comes with an older npm than ours, if with any.
      const npx = [agentNode(), process.execPath].map((node) => path.join(path.dirname(node), 'npx'));
      fs.symlinkSync(npx.find(fs.existsSync), path.join(bin, 'npx'));
      Object.assign(env, { npm_config_offline: 'false', npm_config_registry: registry.url });
      writeFiles(cwd, { 'package.json': JSON.stringify({ devEngines: { packageManager: { name: 'pnpm' } } }) });
    });
    assert.equal(version, 'v20.19.0');
  });
});
