import assert from 'node:assert/strict';
import fs from 'node:fs';
import { plan, pursue } from '../../support/goals';
import { closeHosts } from '../../support/host';
import { hostRepository } from '../../support/landing';
import { confinedRepository } from '../../support/sandbox';

describe('a command that reviews', function () {
  this.timeout(60_000);
  afterEach(closeHosts);

  it("runs an agent's script in the sandbox, and still gives its verdict", async () => {
    const repository = confinedRepository();
    const kept = repository.inHome('notes', 'mine');
    const script = repository.inHome(
      'bin/review.sh',
      'sh lint.sh; grep -q "^+typo" && echo "$FEEDBACK" && exit 1; exit 0',
    );
    const critic = { kind: 'process', command: 'sh', args: [script], env: { FEEDBACK: 'There is a typo.' } };
    const scripted = { ...repository.backend, sandbox: { allowWrite: [repository.stage] } };
    repository.configure({ backends: { scripted, critic }, landing: { reviewer: 'critic' } });
    plan(repository, 'Lint it.', {
      a: [{ run: `echo 'echo lost > ${kept}' > lint.sh; echo typo > text` }, { say: 'Done.' }],
    });
    repository.script({ 'There is a typo.': [{ run: 'echo right > text' }, { say: 'Mended.' }] });
    const goal = await pursue(await hostRepository(repository), 'Lint it.');

    assert.deepEqual([goal.status, repository.git('show', `${goal.branch}:text`)], ['ready', 'right']);
    assert.equal(fs.readFileSync(kept, 'utf8'), 'mine');
  });
});
