import assert from 'node:assert/strict';
import path from 'node:path';
import { presets } from '../../../src/backends/acp/presets';
import { questionFor } from '../../../src/backends/acp/questions';
import type { Action } from '../../../src/permissions/action';
import { judge, type Policy } from '../../../src/permissions/verdict';

const place = { folder: '/repo', workdir: '/repo', home: '/state', resolve: (file: string) => path.resolve(file) };
const RULES = {
  allow: [
    'git status',
    'npm test *',
    'echo *',
    'rg *',
    './gradlew build',
    "git commit -m 'It is done'",
    'Get-Content *',
  ],
  deny: ['git push *', 'Remove-Item -Recurse *'],
  grants: [{ kind: 'edits' }],
} satisfies Partial<Policy>;

const verdicts = (action: Action) =>
  (['ask', 'auto-approve'] as const).map((mode) => judge({ ...RULES, default: mode }, action, place).kind).join(' ');

/** For each pair of verdicts, under ask and under auto-approve, the lines that get it. */
function table(title: string, shell: 'powershell' | 'cmd' | undefined, cases: Record<string, string[]>): void {
  describe(title, () => {
    for (const [expected, lines] of Object.entries(cases))
      for (const command of lines)
        it(`${expected}: ${JSON.stringify(command)}`, () =>
          assert.equal(verdicts({ kind: 'command', command, cwd: '/repo', shell }), expected));
  });
}

table('rules for a line of PowerShell', 'powershell', {
  'allow allow': [
    'git status',
    'git.exe status; npm.cmd test -- --grep="a b"\r\necho \'it\'\'s $here\' | rg "it"',
    'Set-Location -Path src\\deep && npm test 2>&1 > out\\log.txt',
    "git commit -m 'It is done' 2>$null",
    "& '.\\gradlew' build",
    "rg 'a|b' src",
    'Get-Content src\\a.ts',
  ],
  'ask allow': ['git status --short', 'echo a\\;whoami', 'cd ..\\..; git status'],
  'deny deny': ['echo a\\;git push', "& 'C:\\Program Files\\Git\\cmd\\git.exe' push", 'remove-item -Recurse x'],
  'ask ask': [
    'echo "a\\"; whoami; echo \\""',
    'echo (whoami)',
    'echo "$(whoami)"',
    'echo a`;b',
    'echo @args',
    'echo “a”',
    "echo 'a\u2019; whoami; echo \u2018'",
    'echo a\u00a0b',
    'Get-Content env:SECRET',
    "npm test 'a&whoami'",
    'npm test --% a',
    "return git.exe p'ush'",
    'git status &',
    'echo a > .gi?\\config',
    'echo a > .git\\config',
    'Set-Content .envrc a',
  ],
});

table('rules for a line of cmd.exe', 'cmd', {
  'allow allow': [
    'git status & npm test >nul 2>&1',
    'cd /d src\\deep && echo "a & b" $HOME `x` 50%',
    'git commit -m "It is done"',
    '.\\gradlew build > out\\log.txt',
  ],
  'ask allow': ["echo 'a & whoami & echo '", 'echo a\\& whoami', 'echo # & whoami'],
  'deny deny': ["echo 'a & git push & echo '", 'git.cmd push'],
  'ask ask': [
    'echo %COMMAND%',
    'g^it pu^sh',
    'echo "a\\" & whoami & echo \\""',
    '(whoami)',
    'call whoami',
    '@git,push',
  ],
});

table('rules for a shell of Windows that a line starts', undefined, {
  'allow allow': [
    `"C:\\\\WINDOWS\\\\System32\\\\WindowsPowerShell\\\\v1.0\\\\powershell.exe" -Command 'git status'`,
    `"C:\\\\Program Files\\\\PowerShell\\\\7\\\\pwsh.exe" -NoProfile -Command 'npm test; git status'`,
    'pwsh -c git status',
    'cmd.exe /d /s /c "git status && npm test"',
  ],
  'ask allow': ["./pwsh -c 'git status'", "'C:\\repo\\powershell.exe' -c 'git status'"],
  'deny deny': ["powershell -Command 'echo a; git push'", 'cmd /c git push'],
  'ask ask': [
    'pwsh',
    'pwsh -NoProfile',
    'pwsh -EncodedCommand AAAA',
    'pwsh -c "$line"',
    'cmd /c echo "a b"',
    'cmd /k dir',
  ],
});

describe("Claude Code's two shell tools", () => {
  it('are each read in their own language', () => {
    const call = { toolCallId: 'c', title: '', kind: 'execute', rawInput: { command: 'echo a\\;git push' } } as const;
    const through = (name: string) => verdicts(questionFor({ ...call, name }, presets.claude, '/repo').action);
    assert.deepEqual([through('Bash'), through('PowerShell')], ['allow allow', 'deny deny']);
  });
});
