import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { cadre, endCommands } from '../../support/cli';
import { begin, plan } from '../../support/goals';
import { closeHosts } from '../../support/host';
import { hostRepository } from '../../support/landing';
import { createRepository, type Repository } from '../../support/repository';
import { scratchDir } from '../../support/scratch';
import { until } from '../../support/until';
import { gitIn, type Person, type TestForge } from './forge';

let count = 0;
let latest: Repository | undefined;

/** For `afterEach`. What has stopped a goal is in its status, so a failed test shows that. */
export async function endScene(this: Mocha.Context) {
  if (latest && this.currentTest.state === 'failed')
    console.log(
      (await cadre(latest, 'status')).stdout,
      latest
        .log()
        .slice(-2)
        .map((event) => JSON.stringify(event).slice(0, 1000)),
    );
  await Promise.all([endCommands(), closeHosts()]);
}

export type Scene = Awaited<ReturnType<typeof createScene>>;

/**
 * A user's clone of a new repository on a test's forge. The only token within its reach is the one that this forge has
 * made: its environment is written out here, its home is empty, and its `gh` is signed in nowhere.
 */
export async function createScene<Forge extends TestForge>(
  forge: Forge,
  files: Record<string, string> = {},
  landing = {},
) {
  const site = { kind: forge.kind, url: forge.front.url, tokenEnv: 'TEST_FORGE_KEY_OF_DEV', pollSeconds: 0.3 };
  const settings = {
    permissions: { default: 'auto-approve' },
    landing: { verify: 'test ! -e bad && echo 3 tests passed', land: 'pr', ...landing },
    forge: site,
  };
  const repository = (latest = createRepository({ ...forge.workflow, ...files }, settings));
  const hosted = (await forge.createRepository(`project-${++count}`)) as Awaited<ReturnType<Forge['createRepository']>>;
  const tools = scratchDir();
  for (const name of ['gh', 'git-lfs'])
    fs.symlinkSync(path.join(process.env.CADRE_TEST_FORGE_TOOLS, name), path.join(tools, name));
  Object.assign(repository.env, { [site.tokenEnv]: forge.tokens.dev, PATH: `${tools}:${repository.env.PATH}` });
  forge.front.fault = undefined;
  assert.match(hosted.url, /^http:\/\/127\.0\.0\.1:/);

  const signed = (as: Person, url = hosted.url) => `${url.replace('//', `//${as}:${forge.tokens[as]}@`)}.git`;
  await gitIn(repository.folder, 'push', '-q', signed('owner'), 'main');
  repository.git('remote', 'add', 'origin', `${hosted.url}.git`);
  return {
    ...repository,
    hosted,
    settings,
    signed,
    /** The remote's branches, with their tips. */
    async remoteBranches(url?: string): Promise<Record<string, string>> {
      const lines = (await gitIn(tools, 'ls-remote', '--heads', signed('owner', url))).split('\n');
      return Object.fromEntries(lines.map((line) => line.replace('refs/heads/', '').split('\t').reverse()));
    },
    /** A reviewer's clone, on a branch. */
    async clone(branch: string) {
      const folder = scratchDir();
      await gitIn(folder, 'clone', '-q', '-b', branch, signed('reviewer'), '.');
      const git = (...args: string[]) => gitIn(folder, ...args);
      return {
        git,
        read: (file: string) => fs.readFileSync(path.join(folder, file), 'utf8'),
        async push(changed: Record<string, string>, ...options: string[]) {
          for (const [file, text] of Object.entries(changed)) fs.writeFileSync(path.join(folder, file), text);
          await git('add', '.');
          await git('commit', '-q', '-m', 'By the reviewer', ...options);
          await git('push', '-q', '--force');
          return git('rev-parse', 'HEAD');
        },
      };
    },
    /** Waits for the one pull request, at a commit other than `before`. */
    pull: (before?: string) =>
      until('the pull request', async () => {
        const [pull, ...others] = await hosted.pulls();
        assert.deepEqual(others, []);
        return pull?.head !== before && pull;
      }),
    /** Waits until Cadre has posted this many comments, and gives them. */
    replies: (number: number, wanted: number) =>
      until(`${wanted} replies`, async () => {
        const replies = (await hosted.comments(number)).filter(({ text }) => text.includes('<!-- cadre'));
        return replies.length >= wanted && replies;
      }),
    /** Waits until Cadre has looked at the pull request three more times. */
    async polled(number: number) {
      const looks = () => forge.front.requests.filter(({ url }) => url.endsWith(`-${count}/pulls/${number}`)).length;
      const before = looks();
      await until('three more looks', () => looks() >= before + 3);
    },
  };
}

/** Hosts the scene, and takes a goal whose worker runs this shell line as far as its pull request. */
export async function inReview(scene: Scene, line = 'seq 3 > a', options = {}, overrides = {}) {
  const host = await hostRepository(scene, overrides);
  plan(scene, 'Write a.', { w: [{ run: line }] });
  const id = await begin(host, 'Write a.', options);
  const becomes = (status: string) =>
    until(`the goal to be ${status}`, async () => {
      const goal = await host.call('get_goal', { goal: id });
      return goal.status === status && goal;
    });
  const { branch } = await becomes('in-review');
  return { host, id, branch, becomes, pull: await scene.pull() };
}
