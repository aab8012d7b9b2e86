import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { Cadre } from '../../../src/index';
import { plan, pursue } from '../../support/goals';
import { closeHosts } from '../../support/host';
import { hostRepository } from '../../support/landing';
import { createRepository, teamOf } from '../../support/repository';
import { until } from '../../support/until';

const LINK = 'https://git.example.invalid/a/b/-/merge_requests/new?source=x';

describe('a goal whose remote is on no known forge', () => {
  afterEach(closeHosts);

  function withRemote() {
    const repository = createRepository({}, { landing: { verify: 'true' }, forge: { pollSeconds: 0.1 } });
    const remote = path.join(repository.stage, 'remote.git');
    const onRemote = () => repository.lines('-C', remote, 'for-each-ref', '--format=%(refname:short) %(subject)');
    repository.git('clone', '-q', '--bare', '.', remote);
    repository.git('remote', 'add', 'origin', remote);
    fs.writeFileSync(path.join(remote, 'hooks', 'post-receive'), `#!/bin/sh\necho "Visit ${LINK}"\n`, { mode: 0o755 });
    return { repository, onRemote };
  }

  it('is pushed before a run of the library ends', async () => {
    const { repository, onRemote } = withRemote();
    const { tasks, ...team } = teamOf({ a: 'touch a' }, { land: 'pr' });
    const { success, pullRequest } = await new Cadre({ cwd: repository.folder }).runTasks(team, tasks);
    assert.deepEqual([success, pullRequest, onRemote().length], [true, LINK, 2]);
  });

  it("is pushed without the user's commits unless they agree, shows the remote's link, and lands when its work is pulled", async () => {
    const { repository, onRemote } = withRemote();
    repository.git('config', 'push.followTags', 'true');
    repository.commit({ notes: 'x\n' }, 'Keep notes');
    repository.git('tag', '-a', '-m', 'Mine', 'mine');
    plan(repository, 'Write a.', { w: [{ run: 'touch a' }] });

    const brief = await hostRepository(repository, { attended: false });
    const { id, status, problems } = await pursue(brief, 'Write a.', { land: 'pr' });
    assert.deepEqual([status, onRemote()], ['needs-you', ['main First']]);
    assert.match(problems[0], /has a commit that the goal did not make[^]*Keep notes/);
    await brief.close();

    const cadre = await hostRepository(repository);
    await cadre.call('create_pull_request', { goal: id, with_my_commits: true });
    const goal = await cadre.call('await_goal', { goal: id });
    assert.deepEqual([goal.status, goal.success, goal.verified, goal.pullRequest], ['in-review', true, true, LINK]);
    assert.deepEqual(
      [onRemote(), repository.history()],
      [
        [`${goal.branch} Job of w`, 'main First'],
        ['Keep notes', 'First'],
      ],
    );

    repository.git('merge', '-q', '--squash', goal.branch);
    repository.git('commit', '-q', '-m', 'Merged there');
    await until('it to land', async () => (await cadre.call('get_goal', { goal: id })).status === 'landed');
    await until('the clean-up', () => repository.branches().length === 0);
  });
});
