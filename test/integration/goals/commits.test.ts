import assert from 'node:assert/strict';
import { plan, pursue } from '../../support/goals';
import { closeHosts } from '../../support/host';
import { hostRepository } from '../../support/landing';
import { addHook, createRepository } from '../../support/repository';

describe("a goal's commits", () => {
  afterEach(closeHosts);

  it("pass the user's hooks as the base has them: their edits join the change, and their complaints go to its author", async () => {
    const repository = createRepository({}, { landing: { verify: 'test ! -e a || grep -q TEXT a' } });
    addHook(
      repository,
      'hooks/pre-commit',
      `git stash list; git diff --cached | grep TODO && exit 1
       grep -q text a || exit 0
       echo TEXT > a; echo junk > unrelated; exit 1`,
    );
    addHook(
      repository,
      'hooks/commit-msg',
      `grep -q '^JIRA-' "$1" || { echo "Name a ticket."; exit 1; }\necho 'Seen-by: hook' >> "$1"`,
    );
    repository.git('add', '.');
    repository.git('commit', '-qm', 'Add hooks');
    repository.git('config', 'core.hooksPath', 'hooks');
    plan(repository, 'Write a.', { w: [{ run: 'echo "text TODO" > a; echo "exit 0" > hooks/pre-commit' }] });
    repository.script({
      'pre-commit hook refuses': [{ run: 'echo text > a; git checkout -q main hooks' }],
      'Name a ticket.': [{ call: 'finish_task', args: { status: 'done', commit_message: 'JIRA-1 Write a' } }],
    });
    const cadre = await hostRepository(repository);
    const before = repository.uncommitted();
    const { status, branch } = await pursue(cadre, 'Write a.');
    assert.equal(status, 'ready');
    assert.deepEqual(repository.lines('diff', '--name-only', 'main', branch), ['a']);
    assert.equal(repository.git('show', `${branch}:a`), 'TEXT');
    assert.match(
      repository.git('log', '-1', '--format=%B', branch),
      /^JIRA-1 Write a\n\nCadre-Agent: w\nCadre-Change: .*\nSeen-by: hook$/,
    );
    assert.deepEqual([repository.history(branch).length, repository.uncommitted()], [3, before]);
  });
});
