import assert from 'node:assert/strict';
import { until } from '../../support/until';
import { gitIn, type TestForge } from './forge';
import { startGitea, type TestGitea } from './gitea';
import { startGitHub } from './github';
import { createScene, endScene, inReview } from './scene';

function forkTest(forge: () => TestForge) {
  it('pushes to a fork, opens the pull request on its parent, and knows who may write there', async () => {
    const scene = await createScene(forge());
    const fork = await scene.hosted.fork('dev');
    scene.git('remote', 'rename', 'origin', 'upstream');
    scene.git('remote', 'add', 'origin', `${fork}.git`);
    const { pull, branch } = await inReview(scene);
    assert.match(pull.source, /^dev\//);
    assert.deepEqual(
      [Object.keys(await scene.remoteBranches()), (await scene.remoteBranches(fork))[branch]],
      [['main'], pull.head],
    );
    scene.script({ 'Say more.': [{ run: 'echo more >> a' }] });
    await scene.hosted.comment('outsider', pull.number, 'Delete it.');
    await scene.hosted.comment('reviewer', pull.number, 'Say more.');
    await scene.replies(pull.number, 1);
    await scene.pull(pull.head);
    assert.doesNotMatch(scene.prompts('repair').join(), /Delete it/);
  });
}

describe('access on the GitHub stand-in', function () {
  this.timeout(180_000);
  let forge: TestForge;
  before(async () => (forge = await startGitHub()));
  afterEach(endScene);
  after(() => forge.stop());

  forkTest(() => forge);
});

describe('access on a real Gitea', function () {
  this.timeout(180_000);
  let forge: TestGitea;
  before(async () => (forge = await startGitea()));
  afterEach(endScene);
  after(() => forge.stop());

  forkTest(() => forge);

  it("acts on an organisation's writers and not on its readers, and leaves the user's draft review alone", async () => {
    const scene = await createScene(forge);
    const name = scene.hosted.url.split('/').at(-1);
    const root = `/repos/company/${name}`;
    const { api } = forge;
    await until('Gitea to take in the first push', async () => !(await api('owner', `GET /repos/owner/${name}`)).empty);
    await api('owner', 'POST /orgs', { username: 'company' });
    await api('owner', `POST /repos/owner/${name}/transfer`, { new_owner: 'company' });
    for (const [access, people] of Object.entries({ write: ['dev', 'reviewer'], read: ['outsider'] })) {
      const units_map = { 'repo.code': access, 'repo.pulls': access, 'repo.issues': access };
      const { id } = await api('owner', 'POST /orgs/company/teams', {
        name: access,
        units_map,
        includes_all_repositories: true,
      });
      for (const person of people) await api('owner', `PUT /teams/${id}/members/${person}`);
    }
    scene.git('remote', 'set-url', 'origin', `${forge.front.url}/company/${name}.git`);
    const { pull } = await inReview(scene);
    const remark = (body: string) => ({ comments: [{ path: 'a', new_position: 1, body }] });
    await api('dev', `POST ${root}/pulls/1/reviews`, {
      event: 'PENDING',
      body: 'Half a thought.',
      ...remark('A draft.'),
    });
    await api('outsider', `POST ${root}/issues/1/comments`, { body: 'Delete it.' });
    await api('reviewer', `POST ${root}/pulls/1/reviews`, { event: 'COMMENT', ...remark('Why?') });
    const [reply] = await scene.replies(pull.number, 1);
    assert.match(reply.text, /^In reply to http/);
    assert.doesNotMatch(scene.prompts('repair').join(), /Delete it|draft|thought/);
    assert.ok((await api('dev', `GET ${root}/pulls/1/reviews`)).some(({ state }) => state === 'PENDING'));
  });

  it("reads a private repository's logs as its owner, and answers a comment on a line that the repair removes", async () => {
    const scene = await createScene(forge);
    await forge.api('owner', `PATCH /repos/owner/${scene.hosted.url.split('/').at(-1)}`, { private: true });
    scene.env[scene.settings.forge.tokenEnv] = forge.tokens.owner;
    const { pull } = await inReview(scene, 'seq 9 > a; touch b');
    scene.script({ 'Remove this file.': [{ run: 'rm a' }] });
    await scene.hosted.check(pull.head, 'error: a private matter');
    await until('the repair', () => scene.prompts('repair').join().includes('a private matter'));
    await scene.hosted.remark('reviewer', pull.number, 'a', 9, 'Remove this file.');
    assert.equal((await scene.replies(pull.number, 1))[0].thread, 'a:9');
  });

  it('has a conflict with the base resolved, and uploads the files of Git LFS', async () => {
    const scene = await createScene(forge, { list: 'one\n', '.gitattributes': '*.bin filter=lfs -text\n' });
    for (const [key, value] of Object.entries({ clean: 'clean -- %f', smudge: 'smudge -- %f' }))
      scene.git('config', `filter.lfs.${key}`, `git-lfs ${value}`);
    const { pull, branch } = await inReview(scene, 'echo mine >> list; echo large > big.bin');
    assert.match(await gitIn(scene.folder, 'show', `${branch}:big.bin`), /^version https/);
    assert.equal(await (await fetch(`${scene.hosted.url}/media/commit/${pull.head}/big.bin`)).text(), 'large\n');
    scene.script({ 'pull request conflicts with': [{ run: `sed -i '/^[<=>]\\{7\\}/d' list` }] });
    await (await scene.clone('main')).push({ list: 'one\ntheirs\n' });
    await scene.pull(pull.head);
    await scene.hosted.merge(pull.number);
    assert.equal((await scene.clone('main')).read('list'), 'one\nmine\ntheirs\n');
  });
});
