import * as vscode from 'vscode';
import { ACCOUNT_SECRETS } from '../../forges/account';
import { configuredSite, GITHUB } from '../../forges/address';
import { Refusal } from '../../operations/refusal';
import type { Folder } from '../folder';
import { githubSession } from '../github-account';
import { during, reportDone } from '../progress';
import { Dismissed } from '../questions';
import { chooseGoal } from '../review/choices';
import { confirm } from '../review/confirm';
import { asReviewed } from '../review/decision';
import { NothingToDo, type Command, type Views } from './command';
import { chooseFolder } from './targets';

export const createPullRequest: Command = async (views, argument) => {
  const chosen = await chooseGoal(views, argument, 'Which goal should get a pull request?');
  const { client } = chosen.folder;
  if (chosen.goal.pull?.state === 'open' && chosen.goal.pullRequest !== undefined)
    return openPullRequest(views, { kind: 'goal', folder: chosen.subject.folder, id: chosen.goal.id });
  const { goal, tree, doubts } = await asReviewed(views, chosen);
  await confirm(`Push "${goal.title}" and open a pull request?`, doubts, ['Create Pull Request']);
  await client.call('create_pull_request', { goal: goal.id, tree });
  // The goal's own notification tells how it has gone.
  const { lacksSignIn } = await during('Creating the pull request', () => client.call('await_goal', { goal: goal.id }));
  if (lacksSignIn) await signIn(views, chosen.folder);
  return undefined;
};

export const openPullRequest: Command = async (views, argument) => {
  const { goal } = await chooseGoal(views, argument, 'Whose pull request?');
  const url = URL.parse(goal.pullRequest ?? '');
  if (!url?.protocol.startsWith('http')) throw new NothingToDo('That goal has no pull request.');
  await vscode.env.openExternal(vscode.Uri.parse(url.href));
};

export const signInToGitHub: Command = async (views, argument) => signIn(views, await chooseFolder(views, argument));

/** The goals that have waited for it go on. */
async function signIn({ secrets }: Views, { client, overview }: Folder): Promise<void> {
  const configured = overview && configuredSite(overview.settings.forge);
  const { url } = configured?.kind === 'github' ? configured : GITHUB;
  const session = await githubSession(url, { createIfNone: true }).then(undefined, (error: unknown) => {
    throw /cancel|did not consent/i.test(String(error)) ? new Dismissed() : error;
  });
  if (!session)
    throw new Refusal(`Set "github-enterprise.uri" to ${url} in VS Code's settings, and then sign in again.`);
  // A new value each time, so that a background controller is given the new token.
  await secrets.store(ACCOUNT_SECRETS + url, new Date().toISOString());
  reportDone(`Cadre uses your GitHub account ${session.account.label}.`);
  for (const { id, lacksSignIn } of (await client.call('list_goals', {})).goals)
    if (lacksSignIn) await client.call('create_pull_request', { goal: id });
}
