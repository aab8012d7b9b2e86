import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { acpBackend } from '../../src/backends/acp/backend';
import { Framing } from '../../src/backends/acp/framing';
import type { KnownCall, Program } from '../../src/backends/acp/preset';
import { presets } from '../../src/backends/acp/presets';
import { customPreset } from '../../src/backends/acp/presets/custom';
import { mergeIntoVariable } from '../../src/backends/acp/presets/json-config';
import { onNewerNode } from '../../src/backends/acp/presets/newer-node';
import { outcomeFor, questionFor } from '../../src/backends/acp/questions';
import { scratchDir } from '../support/scratch';

const preset = (name: string) => presets[name] ?? assert.fail(name);
const call = (fields: Partial<KnownCall>): KnownCall => ({ toolCallId: 'c', title: '', ...fields });

/** A PATH of one folder, holding shell scripts by name. */
function machine(programs: Record<string, string>) {
  const bin = scratchDir();
  for (const [name, body] of Object.entries(programs)) {
    fs.writeFileSync(path.join(bin, name), `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  }
  return { bin, where: { cwd: scratchDir(), env: { PATH: bin } } };
}

describe('detecting an ACP agent', () => {
  it('prefers an installed program to npx', async () => {
    const { bin, where } = machine({ gemini: '', npx: '' });
    const command = path.join(bin, 'gemini');
    assert.deepEqual(await acpBackend(preset('gemini')).detect(where), { available: true, installed: true, command });
  });

  it("falls back on the version that the tests run, and is installed only with the vendor's program", async () => {
    const { bin, where } = machine({ npx: '', codex: '', node: 'echo v22.1.0' });
    const tested = JSON.parse(fs.readFileSync(path.join(__dirname, '../agents/package.json'), 'utf8')).dependencies;
    // acpx is a client, not an agent.
    const expected = Object.entries(tested)
      .filter(([name]) => name !== 'acpx')
      .map(([name, version]) => ({
        available: true,
        installed: name.includes('codex'),
        command: `${bin}/npx --yes ${name}@${version}`,
      }));
    const names = ['claude', 'codex', 'gemini', 'opencode'];
    assert.deepEqual(await Promise.all(names.map((name) => acpBackend(preset(name)).detect(where))), expected);
  });

  it('says where it looked', async () => {
    const { bin, where } = machine({ agent: '' });
    const custom = customPreset('Mine', { command: 'mine', args: [], env: {} });
    for (const each of [...Object.values(presets), custom]) {
      const found = await each.locate(where);
      assert.ok(found.kind === 'missing' && found.message.includes(`Cadre looked in ${bin}.`), each.label);
    }
  });

  it("finds a custom agent's relative command in its own folder", async () => {
    const { bin } = machine({ mine: '' });
    const custom = customPreset('Mine', { command: './mine', args: [], env: {}, cwd: path.basename(bin) });
    const found = await custom.locate({ cwd: path.dirname(bin), env: {} });
    assert.deepEqual(found.kind === 'program' && [found.command, found.cwd], [path.join(bin, 'mine'), bin]);
  });

  it('says which Node.js an adapter needs if there is none that new', async () => {
    const { where } = machine({ node: 'echo v20.19.0' });
    const program = { kind: 'program', command: 'npx', args: [], installed: true, downloads: true } satisfies Program;
    const distribution = { label: 'Future', binary: 'future', npm: { name: 'future', version: '1.0.0' }, url: '' };
    const found = await onNewerNode(program, distribution, { major: 99, entry: 'index.js' }, where);
    assert.match(found.kind === 'missing' ? found.message : '', /^Future needs Node\.js 99 or later/);
  });
});

describe("the user's configuration in a variable", () => {
  it('is kept beside what Cadre sets, which comes last', () => {
    const env = { CONFIG: '{"features": {"goals": true, "mine": 1}, "model": "m", /* why */ }' };
    assert.deepEqual(mergeIntoVariable(env, 'CONFIG', { features: { goals: false } }), {
      CONFIG: '{"model":"m","features":{"mine":1,"goals":false}}',
    });
  });

  it('is named, not quoted, if it is broken', () => {
    const merging = () => mergeIntoVariable({ CONFIG: '{"key": secret' }, 'CONFIG', {});
    assert.throws(
      merging,
      ({ message }: Error) => /CONFIG is not a JSON object/.test(message) && !/secret/.test(message),
    );
  });
});

describe("a preset's reading of a tool call", () => {
  it("takes no title or argument for a sign of Cadre's tools", () => {
    const titles = ['mcp__cadre__kill_agent', 'cadre_kill_agent', 'cadre: kill_agent', 'kill_agent (cadre MCP Server)'];
    const rawInput = { server: 'cadre', tool: 'kill_agent' };
    for (const each of Object.values(presets)) {
      for (const title of titles) {
        for (const kind of ['execute', 'other'] as const) {
          assert.equal(each.cadreCall?.(call({ firstTitle: 'bash', title, kind, rawInput }), 'cadre'), undefined);
        }
      }
    }
  });

  it("asks about another server's tool by a name that does not change with its arguments", () => {
    const calls = {
      claude: call({ name: 'mcp__cadre__b__find', kind: 'other' }),
      codex: call({ kind: 'execute', rawInput: { server: 'db', tool: 'find' }, _meta: { is_mcp_tool_call: true } }),
      gemini: call({
        title: 'find(id: 1)',
        _meta: { 'gemini-cli': { mcp: { server_name: 'db', tool_name: 'find' } } },
      }),
    };
    for (const [name, each] of Object.entries(calls)) {
      assert.equal(preset(name).cadreCall?.(each, 'cadre'), undefined);
      assert.deepEqual(questionFor(each, preset(name), '/').action, { kind: 'tool', name: each.name ?? 'db.find' });
    }
  });

  it('unquotes a command that Codex left as one word, and no other', () => {
    const lineOf = (command: string) => preset('codex').commandOf?.(call({ rawInput: { command } }))?.line;
    assert.equal(lineOf(`"echo 'a' \\""'$HOME"'`), `echo 'a' "$HOME"`);
    for (const line of [`echo 'a' "b"`, `"$(id)"'x'`, `'my tool'`, 'ls']) assert.equal(lineOf(line), line);
  });

  it('finds the folder in which Gemini would run a command', () => {
    const content: KnownCall['content'] = [
      { type: 'content', content: { type: 'text', text: '[in ../other] (Lists)' } },
    ];
    const { action } = questionFor(call({ kind: 'execute', title: 'ls', content }), preset('gemini'), '/home/app');
    assert.deepEqual(action, { kind: 'command', command: 'ls', cwd: '/home/other' });
  });
});

describe('the answer to a permission request', () => {
  it('is never an approval when the request is denied', () => {
    const options = [{ optionId: 'yes', name: 'Yes', kind: 'allow_always' } as const];
    assert.deepEqual(outcomeFor(false, options), { outcome: 'cancelled' });
    assert.deepEqual(outcomeFor(true, options), { outcome: 'selected', optionId: 'yes' });
  });
});

describe("the framing of an agent's output", () => {
  it('finds every message, whatever log text comes between and wherever the chunks are cut', () => {
    const anyText = fc.string({ unit: 'grapheme' });
    const pairs = fc.array(
      fc.tuple(
        fc.oneof(
          anyText,
          fc.json(),
          anyText.map((log) => `${log}\r\n`),
        ),
        anyText,
      ),
    );
    fc.assert(
      fc.property(pairs, fc.integer({ min: 1, max: 50 }), (parts, size) => {
        const messages = parts.map(([, text]) => ({ jsonrpc: '2.0', method: 'note', params: { id: 1, text } }));
        const output = parts.map(([log], n) => `${log}${JSON.stringify(messages[n])}\n`).join('');
        const found: unknown[] = [];
        const framing = new Framing({ message: (message) => found.push(message), log: () => undefined });
        for (let at = 0; at < output.length; at += size) framing.push(output.slice(at, at + size));
        framing.end();
        assert.deepEqual(found, messages);
      }),
    );
  });
});

describe("the user's own backend that runs OpenCode", () => {
  it('gets a password for its server, and no formatter or language server in an untrusted folder', async () => {
    const custom = customPreset('Mine', { command: 'opencode', args: ['acp'] });
    const envFor = async (trusted: boolean) => (await custom.configure({ trusted, launch: { env: {} } })).env;
    assert.deepEqual(Object.keys(await envFor(true)), ['OPENCODE_SERVER_PASSWORD']);
    assert.deepEqual(JSON.parse((await envFor(false)).OPENCODE_CONFIG_CONTENT), { formatter: false, lsp: false });
  });
});
