import assert from 'node:assert/strict';
import { cadre as command, endCommands } from '../../support/cli';
import { closeHosts } from '../../support/host';
import { attempt, hostRepository } from '../../support/landing';
import { createRepository } from '../../support/repository';
import { PASSWORD, TOKEN, withEnvironmentFile } from '../../support/secrets';

describe("a change to an agent's project settings", () => {
  afterEach(closeHosts);

  it('is held, in a subfolder too', async () => {
    const script = 'mkdir -p .gemini app/.claude; touch .gemini/settings.json app/.claude/settings.json opencode.json';
    const { landing, error } = await attempt(createRepository({ 'make.sh': script }), 'sh make.sh');
    assert.equal(landing, 'blocked');
    assert.match(
      error,
      /\.gemini\/settings\.json, app\/\.claude\/settings\.json, opencode\.json, which controls what may run/,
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
});
