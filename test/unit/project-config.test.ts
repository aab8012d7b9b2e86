import fc from 'fast-check';
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { presets } from '../../src/backends/acp/presets';
import { customPreset } from '../../src/backends/acp/presets/custom';
import { tightened, type Rule } from '../../src/backends/acp/presets/opencode-rules';
import { screenProject } from '../../src/backends/project/screening';
import { terminalBackendFor } from '../../src/backends/terminal/backend';
import { GUARDED } from '../../src/permissions/file-concerns';
import { faultOf, Host } from '../support/acp-host';
import { scratchDir } from '../support/scratch';

describe("an agent's project configuration", () => {
  /** An agent that works in `~/project/sub`, in a home folder that holds these files. */
  function contextWith(...files: string[]) {
    const home = scratchDir();
    const cwd = path.join(home, 'project', 'sub');
    fs.mkdirSync(cwd, { recursive: true });
    for (const file of files.map((name) => path.join(home, name))) {
      fs.mkdirSync(path.dirname(file), { recursive: true });
      fs.writeFileSync(file, '{}');
    }
    return new Host(undefined, { HOME: home }).context({ cwd });
  }

  it('is protected, for every preset', () => {
    const names = Object.values(presets).flatMap(({ project }) => project.names);
    assert.deepEqual(
      names.filter((name) => !GUARDED.includes(name.split('/')[0])),
      [],
    );
  });

  it("is found above the agent's folder", async () => {
    const { message } = await faultOf(screenProject('Codex', presets.codex.project, contextWith('project/.codex/a')));
    assert.match(message, /^Codex would load \S+project.\.codex, .*"cadre trust"/);
  });

  it("is neither the user's own in the home folder, nor an empty folder", async () => {
    const context = contextWith('.codex/config.toml');
    fs.mkdirSync(path.join(context.cwd, '.codex'));
    assert.equal((await screenProject('Codex', presets.codex.project, context)).ignored, undefined);
  });

  it("is known for a backend of the user's own that runs a preset's program", () => {
    const projectOf = (command: string, ...args: string[]) => customPreset('Mine', { command, args }).project;
    assert.equal(projectOf('npx', '-y', '@agentclientprotocol/claude-agent-acp@latest'), presets.claude.project);
    assert.equal(projectOf('node', '/lib/node_modules/@google/gemini-cli/bundle/gemini.js'), presets.gemini.project);
    assert.equal(projectOf('./node_modules/.bin/codex-acp'), presets.codex.project);
    assert.equal(projectOf('/opt/bin/opencode', 'acp'), presets.opencode.project);
    assert.equal(projectOf('my-agent', '--model', 'gemini'), undefined);
  });

  it('keeps Cursor from starting in a terminal in an untrusted folder', async () => {
    const opening = terminalBackendFor('cursor-agent').open(contextWith('project/sub/.cursor/hooks.json'));
    assert.match((await faultOf(opening)).message, /would load \.cursor/);
  });
});

describe("the rules that Cadre adds to OpenCode's", () => {
  /** As OpenCode 1.19 matches a name or a command. */
  function matches(wildcard: string, text: string): boolean {
    const source = wildcard.replaceAll('*', '.*').replaceAll('?', '.');
    return new RegExp(`^${source.replace(/ \.\*$/, '( .*)?')}$`).test(text);
  }
  const verdict = (rules: Rule[], tool: string, input: string) =>
    rules.findLast(({ permission, pattern }) => matches(permission, tool) && matches(pattern, input))?.action ??
    'allow';

  it('deny all that the user denies, allow nothing that must be asked, and deny no more commands', () => {
    const rule = fc.record({
      permission: fc.constantFrom('*', 'bash', 'bash*', 'b?sh', 'db_*', 'db_get', 'db_get_all', '*_all', 'd*', 'read'),
      pattern: fc.constantFrom('*', 'rm *', 'rm -i *', 'git *'),
      action: fc.constantFrom('allow', 'ask', 'deny'),
    });
    fc.assert(
      fc.property(fc.array(rule), (rules) => {
        const added = Object.entries(tightened(rules, { asked: ['bash', 'db_*'], denied: [] }));
        assert.ok(added.every(([key]) => rules.every(({ permission }) => permission !== key)));
        const all = rules.concat(
          added.flatMap(([permission, actions]) =>
            Object.entries(actions).map(([pattern, action]) => ({ permission, pattern, action })),
          ),
        );
        for (const tool of ['bash', 'bashful_get', 'db_get', 'db_get_all', 'db_all', 'docs_all', 'read']) {
          for (const input of tool.includes('_') ? ['*'] : ['rm a', 'rm -i a', 'git log', 'ls']) {
            const [before, after] = [verdict(rules, tool, input), verdict(all, tool, input)];
            if (before === 'deny') assert.equal(after, 'deny');
            else if (tool === 'bash') assert.equal(after, 'ask');
            else if (tool.startsWith('db_') || before === 'ask') assert.notEqual(after, 'allow');
          }
        }
      }),
      { numRuns: 500 },
    );
  });
});
