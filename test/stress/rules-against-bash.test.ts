import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { judge, type Policy } from '../../src/permissions/verdict';
import { realPath } from '../../src/system/paths';
import { quoteCommand, shellLaunch } from '../../src/system/shell-line';
import { scratchDir } from '../support/scratch';

const quoted = (text: string) => quoteCommand(['x', text]).slice(2);

/** Each leaves the file that only a person may change, if Bash gets as far as running it. */
const ACTS = [
  'mark it',
  `"ma"'rk' it`,
  'ma\\\nrk i\\t',
  "$'\\x6dark' it",
  './bin/mark it',
  '{mark,it}',
  'x=mark; $x it',
  'x=it; mark "$x"',
  'bin/m?rk it',
  '$(echo mark) it',
  'A=1 2>/dev/null mark it',
  'env -u B A=1 mark it',
  'nice -n 1 timeout -k 9 9 mark it',
  'echo it | xargs mark',
  'echo it | xargs -I@ mark @',
  'command -- mark it',
  'find bin -name mark -exec mark it \\;',
  'echo >.cadre/marked',
  'echo &>>"./.cadre"/marked',
  'cd .cadre && : >|marked',
  'cd bin; echo 1<>../.cadre/marked',
  'echo >link/marked',
  'exec 3>.cadre/marked',
  'echo | tee link/marked',
];

const LAYERS: ((line: string) => string)[] = [
  (line) => `true && ${line}`,
  (line) => `false || ${line}`,
  (line) => `echo '#' \\; ; ${line}`,
  (line) => `echo a#b; ${line}`,
  (line) => `true # it's\n${line}`,
  (line) => `true | { ${line}\n}`,
  (line) => `! ( ${line}\n)`,
  (line) => `{ ${line}\n} & wait`,
  (line) => `echo "$( ${line}\n)"`,
  (line) => `echo \`${line.replace(/[\\`$]/g, '\\$&')}\``,
  (line) => `echo "\${none:-$( ${line}\n)}"`,
  (line) => `echo $(( $( ${line}\n) + 1 ))`,
  (line) => `a=( $( ${line}\n) )`,
  (line) => `a[$( ${line}\n)0]=1`,
  (line) => `[[ -n $( ${line}\n) ]]`,
  (line) => `cat <( ${line}\n)`,
  (line) => `cat <<<"$( ${line}\n)"`,
  (line) => `cat <<END${line.length}\n$( ${line}\n)\nEND${line.length}`,
  (line) => `cat <<-'END'\n\t)"\n\tEND\n${line}`,
  (line) => `case a in (b) ;; a) ${line}\n;; esac`,
  (line) => `if false; then :; else ${line}\nfi`,
  (line) => `for f in $( ${line}\n); do :; done`,
  (line) => `until true; do :; done; f${line.length}() { ${line}\n}; f${line.length}`,
  (line) => `( trap ${quoted(line)} EXIT )`,
  (line) => `eval ${quoted(line)}`,
  (line) => `bash --norc -c ${quoted(line)}`,
  (line) => `env bash --norc <<<${quoted(line)}`,
  (line) => `echo ${quoted(line)} | bash --norc`,
];

describe('the rules, against what Bash really does', () => {
  it('never allow a line that runs a denied command or changes .cadre/', () => {
    const folder = scratchDir();
    const marked = path.join(folder, '.cadre', 'marked');
    for (const name of ['bin', '.cadre']) fs.mkdirSync(path.join(folder, name));
    fs.symlinkSync('.cadre', path.join(folder, 'link'));
    fs.writeFileSync(path.join(folder, 'bin', 'mark'), `#!/bin/sh\n: >${quoted(marked)}\n`, { mode: 0o755 });
    const env = { PATH: `${folder}/bin:/usr/bin:/bin`, HOME: folder };
    const policy: Policy = { default: 'auto-approve', allow: ['*'], deny: ['mark it *'], grants: [] };
    const place = { folder, workdir: folder, resolve: realPath };

    const numRuns = Number(process.env.CADRE_TEST_RUNS ?? 300);
    let acted = 0;
    const lines = fc
      .tuple(fc.constantFrom(...ACTS), fc.array(fc.constantFrom(...LAYERS), { maxLength: 3 }))
      .map(([act, layers]) => layers.reduce((line, layer) => layer(line), act));
    fc.assert(
      fc.property(lines, (line) => {
        fs.rmSync(marked, { force: true });
        const { command, args } = shellLaunch(line, { cwd: folder, env });
        spawnSync(command, args, { cwd: folder, env, input: '' });
        if (!fs.existsSync(marked)) return;
        acted++;
        assert.notEqual(judge(policy, { kind: 'command', command: line, cwd: folder }, place).kind, 'allow');
      }),
      { seed: 5, numRuns },
    );
    assert.ok(acted > numRuns * 0.7, `Only ${acted} lines did anything.`);
  });
});
