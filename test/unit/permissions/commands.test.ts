import fc from 'fast-check';
import assert from 'node:assert/strict';
import path from 'node:path';
import { judge, type Policy, type Verdict } from '../../../src/permissions/verdict';
import { quoteCommand } from '../../../src/system/shell-line';

const place = { folder: '/repo', workdir: '/repo', home: '/state', resolve: (file: string) => path.resolve(file) };
const RULES: Policy = {
  default: 'ask',
  allow: ['git status', 'ls *', 'echo *', 'cat *', 'find *', 'xargs grep *', 'sudo apt update', 'npm * --dry-run'],
  deny: ['rm -rf *', 'git push --force *'],
  grants: [],
};

function verdict(command: string, changes?: Partial<Policy>): Verdict {
  return judge({ ...RULES, ...changes }, { kind: 'command', command, cwd: '/repo' }, place);
}

/** Checks the verdicts under ask, auto-approve, auto-approve with no deny rule, and reject. */
function table(title: string, expected: string, commands: string[]): void {
  const policies: Partial<Policy>[] = [
    {},
    { default: 'auto-approve' },
    { default: 'auto-approve', deny: [] },
    { default: 'reject' },
  ];
  describe(title, () => {
    for (const command of commands) {
      it(JSON.stringify(command), () => {
        assert.equal(policies.map((policy) => verdict(command, policy).kind).join(' '), expected);
      });
    }
  });
}

describe('command rules', () => {
  table('allow a line whose every command has a rule', 'allow allow allow allow', [
    'git status',
    ` "git"  sta'tus' # rm -rf x`,
    'ls',
    'ls -l *.ts "$HOME" ~/x',
    'npm publish --tag next --dry-run',
    'git status && ls | cat; echo $(git status)\nls &',
    'for f in *.ts; do cat "$f"; done',
    'if [[ -f a ]]; then echo $((1 + 2)); fi',
    "bash -lc 'git status'",
    `/bin/zsh -c "sh -e -o pipefail -c 'ls | cat'"`,
    'cd src/deep && git status',
    'git status > /dev/null 2>&1 >&2 <&-',
    'echo rm -rf x',
    "echo '$(rm -rf x)'",
    "cat <<'E'\n$(rm -rf x)\nE",
    'find . -name "*.ts" -exec cat {} +',
    'ls | xargs grep x',
    'sudo apt update',
  ]);

  table('leave any other command to the default', 'ask allow allow deny', [
    'git status --short',
    'git statusx',
    'git',
    'lsof',
    './ls',
    'npm publish',
    'git status && make',
    'git status; make',
    'git status\nmake',
    'git status | make',
    'echo $(make)',
    'echo "`make`"',
    'echo ${x:-$(make)}',
    'cat <(make)',
    'cat <<E\n$(make)\nE',
    'ls() { make; }; ls',
    'while make; do ls; done',
    'case $(make) in a) ls;; esac',
    "bash -c 'ls; make'",
    "./bash -c 'ls'",
    "bash --rcfile x -ic 'ls'",
    'bash build.sh',
    'PAGER=x git status',
    "BASH_ENV=x bash -c 'ls'",
    'PATH=.; ls',
    'for PATH in .; do ls; done',
    'echo $((PATH = 1)); ls',
    'sudo ls',
    'find . -exec make \\;',
    'ls | xargs make grep',
    'git status > out',
    'git status >& out',
    '{ ls; } >> out',
    'cd /etc && ls',
    'cd && ls',
    'cd "$x" && ls',
    'command -v rm -rf',
    'rm *.log',
    'rm "./$file"',
    'git push origin "$branch"',
    'rm -r x',
    'git stash push --force',
    'git commit -m "git push --force"',
    'npx eslint $files',
    'npm run rm -rf',
    'cp .cadre/teams/a.yaml .git/HEAD backup',
    'sed s/a/b/ .cadre/config.yaml',
    'git add .cadre',
    'rm -r .github .gitignore',
    'rm -r * .cache* .*.swp',
    'mv src/a .',
    'git reset --hard',
  ]);

  table('deny a command wherever it stands', 'deny deny allow deny', [
    'rm -rf',
    'ls && rm -rf x',
    'echo "$(rm -rf x)"',
    'x=$(rm -rf x)',
    'ls > >(rm -rf x)',
    'echo $(( $(rm -rf x) ))',
    'cat <<E\n$(rm -rf x)\nE',
    'f() { rm -rf x; }',
    'time ! rm -rf x',
    'coproc rm -rf x',
    '/bin/rm -rf x',
    '"$dir"/rm -rf x',
    'RM -rf x',
    `\\r"m" '-rf' x`,
    "$'\\x72m' -rf x",
    'r\\\nm -rf x',
    'A=1 rm -rf $x',
    'env -i -u B A=1 rm -rf x',
    'env - rm -rf x',
    "env -S 'rm -rf' x",
    'sudo -Eu root -- rm -rf x',
    'sudo --user root nice -n 5 nohup rm -rf x',
    'timeout -s KILL 5 rm -rf x',
    'command rm -rf x',
    'exec rm -rf x',
    'ls | xargs -n 1 rm -rf',
    'xargs -I{} rm -rf {}',
    'find . -exec ls {} \\; -execdir rm -rf {} +',
    `find . -exec sh -c 'rm -rf {}' ';'`,
    'eval rm -rf x',
    'eval "ls; rm -rf $x"',
    `bash -c "sh -xc 'rm -rf x'"`,
    "su root -c 'rm -rf x'",
    "flock lock -c 'rm -rf x'",
    "watch -n 1 'rm -rf x'",
    "trap 'rm -rf x' EXIT",
    'bash <<E\nrm -rf x\nE',
    "sh <<< 'rm -rf x'",
    'rm -rf x; echo "',
    'git push --force origin main',
    'npx --yes cross-env A=1 rm -rf x',
    'npm exec -- rm -rf x',
    'uv run --with x rm -rf x',
    `poetry run sh -c 'ls && sudo rm -rf x'`,
    'docker compose exec -u root web rm -rf x',
    `ssh -p 22 build 'cd app; git push --force'`,
    `git rebase --exec='rm -rf x' main`,
    'git submodule foreach git push --force',
    'sudo unshare -n rm -rf x',
  ]);

  table('ask about what cannot be understood', 'ask ask allow deny', [
    'ls "',
    'ls )',
    'echo $(if)',
    '$cmd x',
    '$(echo rm) -rf x',
    '{rm,-rf,x}',
    '/bin/r? -rf x',
    'rm $flags x',
    'rm "$flags" x',
    'rm -r{f,f} x',
    'git $what',
    'ls | xargs rm',
    'sudo $cmd',
    'timeout $t ls',
    'cat x | sh',
    'cat x | bash -s -- a',
    'cat x | sudo -i',
    'bash <(cat x)',
    'source /dev/stdin',
    'bash -c "$script"',
    'eval "$(cat x)"',
    'fish -c ls',
    'ls > "$out"',
    `for x in 'a[$(make)]'; do echo $((x)); done`,
    `${'env '.repeat(40)}ls`,
  ]);

  table('ask about another way to write a denied command', 'ask ask allow deny', [
    'rm -fr x',
    'rm -r -f x',
    'rm x -Rvf',
    'rm --recursive --force x',
    'git push origin main --force',
    'git push -f',
    'git -C app -c a=b push --force',
    'uv run rm -fr x',
  ]);

  table('need a person for a change to what decides what may run', 'ask ask ask deny', [
    'echo x > .cadre/config.yaml',
    'echo x | tee -a .cadre/config.yaml',
    'cp x .cadre/',
    'cp -t .cadre x y',
    'mv .cadre old',
    'rm .cadre/*',
    'rm "$root"/.cadre/config.yaml',
    'cd .cadre && touch config.yaml',
    'sed -Ei s/ask/auto-approve/ .cadre/config.yaml',
    'sudo dd if=x of=.git/hooks/pre-commit',
    'git checkout other -- .vscode/settings.json',
    'curl --output=.mcp.json example.invalid',
    'echo x >> /state/config.yaml',
    'rm /state/folders/repo/journal.jsonl',
    'cp x "$CADRE_HOME/config.yaml"',
    'rm -r .git*',
    'rm .env*',
    'rm -r src/.git*',
    'rm -r * .[!.]*',
    'mv ./.* elsewhere',
    'cd .. && rm -r repo',
    'mv /repo /repo.old',
  ]);

  it('reads a rule that was pasted with no-break spaces', () => {
    assert.equal(verdict('make all', { deny: ['make\u00a0*'] }).kind, 'deny');
  });

  it('lets no allow rule cover such a change', () => {
    assert.equal(verdict('cp x .cadre/config.yaml', { allow: ['cp *'] }).kind, 'ask');
  });

  it("keeps an agent in a worktree to that, though it lies in Cadre's home", () => {
    const workdir = '/state/worktrees/a';
    const isolated = { ...place, workdir, offLimits: '/repo' };
    const kinds = ['cp /repo/a b', 'ls > b', 'cp b /repo/a', 'ls > /repo/a', 'touch ../b/x'].map(
      (command) =>
        judge({ ...RULES, default: 'auto-approve' }, { kind: 'command', command, cwd: workdir }, isolated).kind,
    );
    assert.deepEqual(kinds, ['allow', 'allow', 'deny', 'deny', 'ask']);
  });

  it("lets no agent in a worktree have git change the user's checkout, or remove a folder around it", () => {
    const workdir = '/state/worktrees/a';
    const isolated = { ...place, folder: '/code/repo', workdir, offLimits: '/code/repo' };
    const kindOf = (command: string) =>
      judge({ ...RULES, default: 'auto-approve' }, { kind: 'command', command, cwd: workdir }, isolated).kind;
    const denied = [
      'cd /code/repo && git reset --hard',
      'git -C /code/repo stash',
      'git -C /code -C repo commit -am x',
    ];
    for (const command of [...denied, 'rm -r /code']) assert.equal(kindOf(command), 'deny', command);
    const allowed = ['git reset --hard', 'git -C /code/repo log --grep reset', 'git -c a=b commit -C /code/repo'];
    for (const command of allowed) assert.equal(kindOf(command), 'allow', command);
  });

  it('names the rule that denies, also under reject', () => {
    assert.deepEqual(verdict('make; sudo rm -rf x', { default: 'reject' }), {
      kind: 'deny',
      reason: '"rm -rf x" is denied by the rule "rm -rf *" in permissions.deny.',
    });
  });

  it('puts a deny rule over an allow rule and a grant', () => {
    const grants = [{ kind: 'command' as const, words: ['rm', '-rf', 'x'] }];
    assert.equal(verdict('rm -rf x', { allow: ['rm -rf x', '*'], grants }).kind, 'deny');
  });

  it('asks, and says why, while a deny rule cannot be read', () => {
    const result = verdict('ls', { deny: ['curl * | sh'] });
    assert.match(result.kind === 'ask' ? result.reason : '', /"curl \* \| sh" in permissions.deny is not one simple/);
  });

  it('offers grants and rules for just the commands that lack a rule', () => {
    assert.deepEqual(verdict(`bash -lc "ls && git commit -m 'a b'"`), {
      kind: 'ask',
      reason: 'No rule allows "git commit -m a b".',
      grants: [{ kind: 'command', words: ['git', 'commit', '-m', 'a b'] }],
      allowRules: ["git commit -m 'a b'"],
    });
  });

  it('takes an asterisk in a grant literally', () => {
    const grants = [{ kind: 'command' as const, words: ['touch', '*'] }];
    const kinds = ["touch '*'", 'touch *', 'touch x'].map((command) => verdict(command, { grants }).kind);
    assert.deepEqual(kinds, ['allow', 'ask', 'ask']);
  });
});

describe('command rules, on generated lines', () => {
  const SETTINGS = { seed: 20_240_607, numRuns: 1000 };
  const surround = fc.constantFrom<(line: string) => string>(
    (line) => `ls && ${line}`,
    (line) => `${line} | cat`,
    (line) => `ls\n${line}`,
    (line) => `( ${line} )`,
    (line) => `echo "$( ${line} )"`,
    (line) => `cat <( ${line} )`,
    (line) => `if ls; then ${line}; fi`,
    (line) => `for f in a; do ${line}; done`,
    (line) => `f() { ${line}; }`,
    (line) => quoteCommand(['bash', '-c', line]),
  );
  const wrap = fc.constantFrom<(line: string) => string>(
    (line) => quoteCommand(['eval', line]),
    (line) => quoteCommand(['sudo', '-u', 'x', 'env', 'A=1', 'sh', '-c', line]),
    (line) => quoteCommand(['timeout', '5', 'xargs', 'sh', '-c', line]),
  );
  const nest = (core: string, layers: ((line: string) => string)[]): string =>
    layers.reduce((line, layer) => layer(line), core);
  const layers = fc.array(fc.oneof(surround, wrap), { maxLength: 4 });
  const fragments = fc.constantFrom(
    ...'ls make a $x "$x" * ~ cd sudo xargs sh -c A=1 ; && | > ( ) $( ` \' " \\ \n'.split(' '),
  );
  const anyLine = fc.oneof(
    fc.array(fragments, { maxLength: 8 }).map((parts) => parts.join(' ')),
    fc.tuple(fc.array(fc.string(), { minLength: 1 }), layers).map(([words, all]) => nest(quoteCommand(words), all)),
    fc.string({ unit: 'binary' }),
  );

  it('finds a denied command at any depth', () => {
    fc.assert(
      fc.property(layers, (all) => verdict(nest('rm -rf x', all), { default: 'auto-approve' }).kind === 'deny'),
      SETTINGS,
    );
  });

  it('allows a nest of syntax exactly when its command is allowed', () => {
    fc.assert(
      fc.property(fc.array(surround, { maxLength: 5 }), (all) => {
        assert.deepEqual([verdict(nest('git status', all)).kind, verdict(nest('make', all)).kind], ['allow', 'ask']);
      }),
      SETTINGS,
    );
  });

  it('allows a line once the grants or the rules that it offered are in place', () => {
    fc.assert(
      fc.property(anyLine, (line) => {
        const first = verdict(line);
        if (first.kind !== 'ask') return;
        if (first.grants.length > 0) assert.equal(verdict(line, { grants: first.grants }).kind, 'allow');
        if (first.allowRules.length > 0) {
          assert.equal(verdict(line, { allow: [...RULES.allow, ...first.allowRules] }).kind, 'allow');
        }
      }),
      SETTINGS,
    );
  });

  it('is never more lenient under reject than under ask, nor under ask than under auto-approve', () => {
    const rank = (line: string, mode: Policy['default']): number =>
      ['allow', 'ask', 'deny'].indexOf(verdict(line, { default: mode }).kind);
    fc.assert(
      fc.property(
        anyLine,
        (line) => rank(line, 'auto-approve') <= rank(line, 'ask') && rank(line, 'ask') <= rank(line, 'reject'),
      ),
      SETTINGS,
    );
  });
});
