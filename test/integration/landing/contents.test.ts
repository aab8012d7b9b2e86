import assert from 'node:assert/strict';
import { cadre as command, endCommands } from '../../support/cli';
import { closeHosts } from '../../support/host';
import { attempt, hostRepository } from '../../support/landing';
import { createRepository } from '../../support/repository';

const PASSWORD = 'correct-horse-battery';
/** In two parts, so that no scanner takes this file for a leak. */
const TOKEN = ['ghp', 'x7Kq'.repeat(9)].join('_');

function withEnvironmentFile(files = {}, landing = {}) {
  const repository = createRepository({ '.gitignore': '.env\n', ...files }, { landing: { land: 'auto', ...landing } });
  repository.write('.env', `\uFEFFDB_PASSWORD="${PASSWORD}"\r\nPUBLIC_TOKEN_URL=https://example.invalid/app\r\n`);
  return repository;
}

describe("a change to an agent's project settings", () => {
  afterEach(closeHosts);

  it('is held, in a subfolder too', async () => {
    const script = 'mkdir -p .gemini app/.claude; touch .gemini/settings.json app/.claude/settings.json opencode.json';
    const { landing, error } = await attempt(createRepository({ 'make.sh': script }), 'sh make.sh');
    assert.equal(landing, 'blocked');
    assert.match(
      error,
      /\.gemini\/settings\.json, app\/\.claude\/settings\.json, opencode\.json, which decides what may run/,
    );
  });
});

describe('a change that adds a secret or a very large file', () => {
  afterEach(() => Promise.all([closeHosts(), endCommands()]));

  it('goes back to its author once and is then held, and nothing that Cadre says repeats the secret', async () => {
    const repository = withEnvironmentFile();
    const cadre = await hostRepository(repository);
    await cadre.hire('w', [{ run: 'cp .env .env.bak' }]);
    const { held } = await cadre.reaches('w', 'blocked');
    await cadre.settle();
    assert.match(held, /secret to \.env\.bak: the value of DB_PASSWORD in \.env/);
    assert.deepEqual([repository.prompts('w').length, repository.history()], [2, ['First']]);
    assert.doesNotMatch(JSON.stringify([repository.prompts('w'), repository.prompts('ea')]), new RegExp(PASSWORD));
    assert.equal((await command(repository, 'land', '--all')).code, 1);
    assert.equal((await command(repository, 'land', 'w')).code, 0);
  });

  it('lands once its author has taken that out, with no commit that held it among its ancestors', async () => {
    const repository = withEnvironmentFile();
    repository.script({ 'adds a secret': [{ run: 'rm .env.bak' }] });
    const cadre = await hostRepository(repository);
    await cadre.hire('w', [
      { run: `echo ${TOKEN} > key; git add key; git commit -qm Key; rm key` },
      { run: 'cp .env .env.bak; touch work' },
    ]);
    await cadre.reaches('w', 'landed');
    assert.deepEqual(repository.lines('log', '--format=', '--name-only', 'main'), ['work', '.gitignore', 'README.md']);
  });

  it('is held for a key of a known form, also in a binary file and under review', async () => {
    const repository = createRepository();
    repository.commit({ 'make.sh': `printf 'a\\0 ghp_%s' ${TOKEN.slice(4)} > data.bin\n` });
    const { landing, error } = await attempt(repository, 'sh make.sh', { land: 'review' });
    assert.equal(landing, 'blocked');
    assert.match(error, /secret to data\.bin/);
  });

  it('lands what only looks like one: a key that the base has, a public value, a class name', async () => {
    const repository = withEnvironmentFile({ fixture: `${TOKEN}\n` });
    const line = 'cp fixture other; grep PUBLIC .env > url; echo .sk-fading-circle-wrapper > style';
    assert.equal((await attempt(repository, line)).landing, 'landed');
  });

  it('is held for a file that newly passes 25 MB, and not for one that had', async () => {
    const repository = createRepository();
    const { landing, error, change } = await attempt(repository, 'truncate -s 26000000 big');
    assert.equal(landing, 'blocked');
    assert.match(error, /big \(26 MB\)/);
    await command(repository, 'land', change);
    assert.equal((await attempt(repository, 'echo more >> big')).landing, 'landed');
  });
});
