import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { closeHosts } from '../../support/host';
import { attempt, hostRepository } from '../../support/landing';
import { createRepository, teamOf } from '../../support/repository';
import { until } from '../../support/until';

describe("blaming the user's branch", () => {
  afterEach(closeHosts);

  it('does not follow from one flaky failure', async () => {
    const repository = createRepository();
    const verify = `! mkdir ${repository.stage}/once 2>/dev/null && ! [ -e bad ]`;
    const { error, warnings } = await attempt(repository, 'touch bad', { verify });
    assert.match(error, /fails when merged with main\. /);
    assert.deepEqual(warnings, []);
  });

  it('ends once the same commit passes', async () => {
    const repository = createRepository();
    const up = path.join(repository.stage, 'database-is-up');
    const cadre = await hostRepository(repository);
    const run = async (line: string) =>
      (await (await cadre.run(teamOf({ t: line }, { verify: `[ -e ${up} ] && ! [ -e bad ]` }))).ended()).tasks[0];
    assert.match((await run('touch new')).error, /also fails without it/);
    await until('the warning', () => cadre.mirror.overview?.brokenBase);
    fs.writeFileSync(up, '');
    assert.match((await run('touch bad')).error, /fails when merged with main\. /);
    await until('the warning to go', () => !cadre.mirror.overview.brokenBase);
  });

  it('gives way to advice when `setup` is missing, troubles no author, and lands the change once it is set', async () => {
    const landing = { land: 'auto', verify: 'node -e "require(\'dep\')"' };
    const repository = createRepository({ '.gitignore': 'node_modules\n' }, { landing });
    repository.write('node_modules/dep.js', '');
    const cadre = await hostRepository(repository);
    await cadre.hire('w', [{ run: 'touch new' }]);
    const { reason } = await cadre.reaches('w', 'blocked');
    await cadre.settle();
    assert.match(reason, /lacks your ignored node_modules.*landing\.setup/);
    assert.deepEqual([cadre.mirror.overview.brokenBase, repository.prompts('w').length], [undefined, 1]);
    repository.configure({ landing: { ...landing, setup: 'mkdir node_modules; touch node_modules/dep.js' } });
    await cadre.reaches('w', 'landed');
  });
});
