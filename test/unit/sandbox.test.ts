import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { judge } from '../../src/permissions/verdict';
import { isListed, loopbackPortsIn, nameOf, registries } from '../../src/sandbox/hosts';
import { credentialStores, mixedFiles, withoutSecretLines, withoutSecrets } from '../../src/sandbox/secrets';
import { realPath } from '../../src/system/paths';
import { scratchDir } from '../support/scratch';

describe('the sandbox', () => {
  it('matches hosts by name and port, however they are spelled', () => {
    const list = ['Example.com', '*.cdn.test', 'db.test:5432', '127.0.0.1:8080', 'secure.test:443'];
    const allows = (host: string, port: number) => isListed(nameOf(host, port), list);
    const open = [
      ['example.COM.', 443],
      ['example.com', 80],
      ['a.b.cdn.test', 443],
      ['db.test', 5432],
      ['::1', 8080],
      ['secure.test', 443],
    ];
    const shut = [
      ['example.com', 22],
      ['sub.example.com', 443],
      ['badcdn.test', 443],
      ['a.cdn.test', 22],
      ['db.test', 443],
      ['localhost', 80],
    ];
    assert.deepEqual([open.filter((each) => !allows(...each)), shut.filter((each) => allows(...each))], [[], []]);
    assert.deepEqual(loopbackPortsIn(list), [8080]);
  });

  it("hides the tokens in a program's usual files, also when a variable names other ones", async () => {
    const [home, cargo] = [scratchDir(), scratchDir()];
    const files = {
      [path.join(home, '.npmrc')]: '//npm.test/:_authToken=made-up\n',
      [path.join(cargo, 'config.toml')]: '[registry]\ntoken = "made-up"\n',
    };
    for (const [file, text] of Object.entries(files)) fs.writeFileSync(file, text);
    const env = { CARGO_HOME: cargo, NPM_CONFIG_USERCONFIG: path.join(home, 'other') };
    const mixed = await mixedFiles(home, env, scratchDir());
    assert.deepEqual([mixed.files.sort(), mixed.env], [Object.keys(files).sort(), {}]);
    assert.ok(credentialStores(home, env).includes(path.join(cargo, 'credentials.toml')));
  });

  it("finds the user's registries, and takes no comment or proxy for one", async () => {
    const home = scratchDir();
    fs.writeFileSync(
      path.join(home, '.npmrc'),
      '# see https://docs.test\r\n@me:registry=https://npm.test/\r\nhttps-proxy=http://proxy.test:3128\r\n',
    );
    const found = await registries({ PIP_INDEX_URL: 'http://pip.test:8081/simple', HOMEPAGE: 'https://other.test' }, [
      home,
    ]);
    assert.deepEqual(
      found.filter((host) => host.includes('.test')),
      ['npm.test:443', 'pip.test:8081'],
    );
  });

  it('removes secret variables by name and by form, and hides the files that they name', () => {
    const plain = { PATH: '/usr/bin', LANG: 'C', KEYBOARD: 'us', MODEL_API_KEY: 'kept' };
    const secret = {
      GITHUB_TOKEN: 'x',
      DATABASE_URL: 'postgres://me:word@db/x',
      SSH_AUTH_SOCK: '/tmp/a/b',
      APP_CREDENTIALS: '/home/me/app.json',
    };
    assert.deepEqual(withoutSecrets({ ...plain, ...secret }, ['MODEL_*']), {
      env: plain,
      files: ['/home/me/app.json'],
    });
  });

  it('keeps the lines of a settings file that hold no secret themselves', async () => {
    const file = path.join(scratchDir(), '.npmrc');
    const clean = 'registry=https://npm.test/\n//npm.test/:_authToken=${NPM_TOKEN}\n[credential]\n  helper = store';
    fs.writeFileSync(file, clean);
    assert.equal(await withoutSecretLines(file), undefined);
    fs.appendFileSync(file, '\n//a.test/:_auth=bWU6d29yZA==\n//b.test/:_authToken=abc123');
    assert.equal(await withoutSecretLines(file), clean);
  });

  it('lets an unconfined agent run only commands that read in its folder', () => {
    const folder = realPath(scratchDir());
    fs.symlinkSync('/etc', path.join(folder, 'link'));
    const policy = { default: 'sandbox', allow: [], deny: [], grants: [] };
    const isAllowed = (command: string) =>
      judge(policy, { kind: 'command', command, cwd: folder }, { folder, workdir: folder, resolve: realPath }).kind ===
      'allow';
    const reading = [
      ...[
        'ls -la src',
        'cat README.md | head -5',
        'git log --oneline -5',
        `cd ${folder} && git status --short`,
        'git diff main...HEAD',
      ],
      ...[
        'grep -rn "a b" src',
        "rg --files -g '*.ts'",
        "sed -n '1,20p' a.ts",
        "find . -name '*.ts' -type f",
        "bash -lc 'wc -l a'",
      ],
    ];
    const others = [
      ...[
        'cat /etc/passwd',
        'cat ../x',
        'cat ~/.ssh/id_rsa',
        'cat link/passwd',
        'cat link/../x',
        'cat $FILE',
        'cat *',
        'cat < /etc/passwd',
        'ls > out',
      ],
      ...[
        'git commit',
        'git -c core.pager=x log',
        'git log --output=x',
        'git diff --ext-diff',
        'git grep -Ovi x',
        'cd sub && git status',
        'X=1 ls',
      ],
      ...[
        'rg --pre x y',
        'rg -L x',
        'grep -R x .',
        'grep -f/etc/passwd x',
        'find . -delete',
        'find . -exec ls {} +',
        "sed -n '1e id' a",
        'sed -i 1p a',
        './ls',
      ],
    ];
    assert.deepEqual([reading.filter((line) => !isAllowed(line)), others.filter(isAllowed)], [[], []]);
  });
});
