import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import type { Conversation } from '../../src/backends/contract';
import { terminalBackendFor } from '../../src/backends/terminal/backend';
import type { Processes } from '../../src/system/child';
import { Deferred } from '../../src/system/deferred';
import { AgentTerminal } from '../../src/system/terminal/agent-terminal';
import { ask, Host, startProcesses } from '../support/acp-host';
import { scratchDir } from '../support/scratch';
import { until } from '../support/until';
import { createSandbox, installAssistants, writeFiles } from './sandbox';
import { cadre, say, ScriptedModel, shell } from './scripted-model';
import { VENDORS } from './vendor-tools';

const SYSTEM_PROMPT = 'You are the member of the team called Zanzibar.';

/** Claude Code opens with this, and Enter would accept it. */
const OFFER = /Make auto mode your default/;

describe('a real assistant in a terminal', function () {
  this.timeout(120_000);
  let processes: Processes;
  let model: ScriptedModel;
  let conversation: Conversation | undefined;
  beforeEach(async () => ([processes, model] = [startProcesses(), await ScriptedModel.start()]));
  afterEach(async function () {
    if (this.currentTest?.state === 'failed') console.error(conversation?.screen(), model.problems);
    await Promise.all([processes.dispose(), model.stop()]);
  });

  for (const vendor of VENDORS) {
    it(`${vendor} gets the system prompt and mail, and reaches Cadre as this agent`, async () => {
      const sandbox = createSandbox(model.url);
      const token = randomUUID();
      const identity = { CADRE_AGENT: token, CADRE_SOCKET: path.join(scratchDir(), 'listed') };
      const host = new Host(processes, { ...sandbox.env, ...identity });
      installAssistants(sandbox, host.cwd);
      const terminal = new AgentTerminal(processes);
      const connected = new Deferred();
      const server = { name: 'cadre', command: process.execPath, args: [path.join(__dirname, 'mcp-server.mjs')] };
      const mcp = { ...server, env: identity, connected: connected.promise };
      // Gemini can be given no server, and runs the `cadre` command instead.
      writeFiles(sandbox.bin, { cadre: '#!/bin/sh\necho "spawned ada for $CADRE_AGENT"\n' }, 0o755);
      const spawn = vendor === 'gemini' ? shell('cadre call spawn_agent') : cadre('spawn_agent', { name: 'ada' });
      const script = model.script(SYSTEM_PROMPT, [spawn, say('Delegated.')]);
      const settleSeconds = () => (conversation.screen().includes('Delegated.') ? 0.2 : Infinity);

      const backend = terminalBackendFor(vendor);
      assert.equal(backend.typesInto, 'assistant');
      conversation = await backend.open(
        host.trustedContext({ terminal, mcp, systemPrompt: SYSTEM_PROMPT, settleSeconds }),
      );
      const turn = ask(conversation, 'First line.\nSecond line.');
      const asks = async (what: RegExp) => {
        const isAnnounced = () => /is asking something/.test(host.of('notice').at(-1)?.title);
        await until(`it to ask ${what}`, () => what.test(conversation.screen()) && isAnnounced());
        host.reset();
      };
      // These programs ignore keys for a moment after a question appears, so a key may have to be pressed again.
      const answer = (key: string, taken: () => boolean) => {
        let due = Date.now() + 700;
        return until('the answer to be taken', () => {
          if (taken()) return true;
          if (Date.now() < due) return false;
          due = Date.now() + 8000;
          terminal.type(key);
        });
      };

      if (vendor === 'claude') {
        await asks(OFFER);
        await answer('\x1b', () => !OFFER.test(conversation.screen()));
      }
      if (vendor !== 'gemini') await until('the tools to be listed', () => fs.existsSync(identity.CADRE_SOCKET));
      connected.resolve();
      assert.ok(!execFileSync('ps', ['axww'], { encoding: 'utf8', maxBuffer: 2 ** 28 }).includes(token));
      // OpenCode asks about nothing unless it is told to.
      if (vendor !== 'opencode') {
        await asks(/1\. (Yes|Allow)/);
        assert.equal(script.seen.length, 1);
        await answer('\r', () => script.seen.length > 1);
      }
      await until('its answer', () => conversation.screen().includes('Delegated.'));
      assert.equal((await turn).stopReason, 'end_turn');
      assert.match(script.seen[0].conversation, /First line\.\nSecond line\./);
      assert.ok(script.seen[1].latest.includes(`spawned ada for ${token}`), script.seen[1].latest);
      assert.match(host.said, /Delegated\./);
      assert.deepEqual(fs.readdirSync(host.cwd), []);
    });
  }
});
