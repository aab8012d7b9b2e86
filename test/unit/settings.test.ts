import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { LiveSettings } from '../../src/config/live-settings';
import { applyLayer, DEFAULT_SETTINGS } from '../../src/config/settings';
import { withoutPrivileges } from '../../src/config/untrusted';
import { readText, writeText } from '../../src/system/text';
import { scratchDir } from '../support/scratch';

function load({ user = '', folder = '', editor = {}, trusted = true }) {
  const [home, root] = [scratchDir(), scratchDir()];
  fs.mkdirSync(path.join(root, '.cadre'));
  fs.writeFileSync(path.join(home, 'config.yaml'), user);
  fs.writeFileSync(path.join(root, '.cadre', 'config.yaml'), folder);
  const settings = new LiveSettings({
    home,
    folder: root,
    overrides: () => [{ source: 'editor', value: editor }],
    trusted: () => trusted,
  });
  settings.dispose();
  return {
    ...settings.current,
    problems: settings.problems.map(({ severity, message }) => `${severity} ${message.replace(/^.*config/, '')}`),
  };
}

describe('settings', () => {
  it('let the later source win, and add deny rules up', () => {
    const { limits, permissions } = load({
      user: 'limits: { maxDepth: 1, maxAgents: 1, maxWorking: 1 }\npermissions: { allow: a, deny: b }',
      folder: 'limits: { maxAgents: 2, maxWorking: 2 }\npermissions: { allow: c, deny: d }',
      editor: { limits: { maxWorking: 3 }, permissions: { deny: ['e'] } },
    });
    assert.deepEqual([limits.maxDepth, limits.maxAgents, limits.maxWorking], [1, 2, 3]);
    assert.deepEqual(permissions, { default: 'sandbox', allow: ['c'], deny: ['b', 'd', 'e'] });
  });

  it('let an untrusted folder tighten, and nothing else', () => {
    const user = 'permissions: { allow: [a, b] }\nlimits: { maxCostBudget: 5, maxTokenBudget: 50 }';
    const folder =
      'permissions: { default: reject, allow: [b, c], deny: d }\nlimits: { maxCostBudget: 0, maxTokenBudget: 9 }\nbuiltin: { model: a/b }\nbackends: { claude: { kind: acp, command: x } }';
    const { permissions, backends, builtin, limits, problems } = load({ user, folder, trusted: false });
    assert.deepEqual(permissions, { default: 'reject', allow: ['b'], deny: ['d'] });
    assert.deepEqual([backends, builtin, limits.maxCostBudget, limits.maxTokenBudget], [{}, {}, 5, 9]);
    assert.match(problems[0], /ignoring backends, builtin, permissions.allow, limits.maxCostBudget until/);
  });

  it('read the same with a BOM, CRLF, UTF-16, empty keys or as JSON with comments', () => {
    const text = '# mine\nagent:\n  default: 模型\npermissions:\n  deny:\n';
    const json = '{\n  // mine\n  "agent": { "default": "模型", },\n}';
    for (const user of [
      `\uFEFF${text}`,
      text.replaceAll('\n', '\r\n'),
      Buffer.from(`\uFEFF${text}`, 'utf16le'),
      json,
    ]) {
      assert.deepEqual(load({ user }), load({ user: 'agent: { default: 模型 }' }));
    }
  });

  it('warn of an unknown key and keep the rest, but fail on a wrong value', () => {
    const mistyped = load({ user: 'permissions:\n  denny: [a]\n  allow: [b]' });
    assert.deepEqual(mistyped.problems, [
      'warning .yaml:2: "permissions.denny" is not a known key. Did you mean "deny"?',
    ]);
    assert.deepEqual(mistyped.permissions.allow, ['b']);
    assert.match(load({ user: '\nlimits: { maxWorking: 0 }' }).problems[0], /^error .yaml:2: "limits.maxWorking"/);
  });

  it('are described by a manifest and pages that are up to date', () => {
    assert.doesNotThrow(() => execFileSync(process.execPath, ['--import', 'tsx', 'scripts/generate.ts', '--check']));
  });
});

describe('a text file', () => {
  it('keeps its encoding, mode and link when it is written', async () => {
    const file = path.join(scratchDir(), 'a');
    fs.writeFileSync(file, Buffer.from('\uFEFFold\r\n', 'utf16le'), { mode: 0o755 });
    fs.symlinkSync(file, `${file}.link`);
    await writeText(`${file}.link`, (await readText(file)).replace('old', 'nëw'));
    assert.deepEqual(
      [fs.readFileSync(file), fs.statSync(file).mode & 0o777],
      [Buffer.from('\uFEFFnëw\r\n', 'utf16le'), 0o755],
    );
  });

  it('is refused, untouched, in an encoding that could only be guessed', async () => {
    const file = path.join(scratchDir(), 'a');
    fs.writeFileSync(file, 'café', 'latin1');
    await assert.rejects(writeText(file, 'x'), /not UTF-8 or UTF-16/);
    assert.equal(fs.readFileSync(file, 'latin1'), 'café');
  });
});

describe('the backend that an untrusted folder names', () => {
  it('is ignored if it would ask less', () => {
    const backends = { bold: { kind: 'acp', command: 'agent', permission: 'auto-approve' } } as const;
    const users = applyLayer(DEFAULT_SETTINGS, { backends });
    const chosen = ['bold', 'codex'].map((name) => {
      const { layer, ignored } = withoutPrivileges(users, { agent: { default: name } });
      return [applyLayer(users, layer).agent.default, ...ignored];
    });
    assert.deepEqual(chosen, [['', 'agent.default'], ['codex']]);
  });
});
