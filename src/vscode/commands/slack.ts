import * as vscode from 'vscode';
import { slackSecretName } from '../../bridges/slack/host';
import { checkAccess, MANIFEST, NEW_APP_URL, WHERE_TO_FIND } from '../../bridges/slack/setup';
import { slackAddress, tokenComplaint, type Tokens } from '../../bridges/slack/tokens';
import { SLACK_USER_ID, SLACK_VARIABLES } from '../../config/slack';
import { Refusal } from '../../operations/refusal';
import { windowSettingsFor } from '../background';
import type { Folder } from '../folder';
import { WINDOW } from '../host';
import { reportDone, unlessCancelled } from '../progress';
import { answered } from '../questions';
import { saveSetting } from '../settings';
import { inert } from '../wording';
import { NothingToDo, type Command } from './command';
import { chooseFolder } from './targets';

const TITLE = 'Set Up Slack';

async function offerApp(): Promise<void> {
  const items = [
    { label: 'Create the Slack app', detail: "Opens Slack in your browser, with Cadre's manifest filled in." },
    { label: 'Copy the manifest', detail: 'To paste at api.slack.com/apps, or to give to your workspace admin.' },
    { label: 'I have the tokens', detail: 'Each folder needs an app of its own.' },
  ];
  const options = {
    title: `${TITLE} (1/4)`,
    placeHolder: 'Cadre talks through a Slack app of your own',
    ignoreFocusOut: true,
  };
  const choice = await answered(vscode.window.showQuickPick(items, options));
  if (choice === items[0]) await vscode.commands.executeCommand('vscode.open', NEW_APP_URL);
  if (choice === items[1]) await vscode.env.clipboard.writeText(MANIFEST);
}

async function askToken(which: keyof Tokens, step: number): Promise<string> {
  const typed = await answered(
    vscode.window.showInputBox({
      title: `${TITLE} (${step}/4)`,
      prompt: WHERE_TO_FIND[which],
      placeHolder: { bot: 'xoxb-…', app: 'xapp-…' }[which],
      password: true,
      ignoreFocusOut: true,
      validateInput: (text) => tokenComplaint(which, text.trim()),
    }),
  );
  return typed.trim();
}

async function askUsers(known: string[]): Promise<string[]> {
  const idsIn = (text: string): string[] => text.split(/[\s,]+/).filter(Boolean);
  const typed = await answered(
    vscode.window.showInputBox({
      title: `${TITLE} (4/4)`,
      prompt: `The member ids of those who may give goals and allow commands on this machine. ${WHERE_TO_FIND.users}`,
      placeHolder: 'U012AB3CD, U045EF6GH',
      value: known.join(', '),
      ignoreFocusOut: true,
      validateInput: (text) =>
        idsIn(text).length > 0 && idsIn(text).every((id) => SLACK_USER_ID.test(id))
          ? undefined
          : 'Give at least one member id such as U012AB3CD, not a name.',
    }),
  );
  return [...new Set(idsIn(typed))];
}

/** Only a window and its background controller read the editor's secrets. */
function requireOwnHost({ hostKind, otherHost, isWorktree, path }: Folder): void {
  if (isWorktree) throw new Refusal(`This is a worktree. Run this command in the window of ${path}.`);
  if (otherHost === undefined || hostKind === 'background' || otherHost === WINDOW) return;
  throw new Refusal(`This folder is held by ${otherHost}, which does not read this window's secrets. Stop that first.`);
}

export const setUpSlack: Command = async (views, argument) => {
  const folder = await chooseFolder(views, argument);
  requireOwnHost(folder);
  await offerApp();
  const tokens: Tokens = { bot: await askToken('bot', 2), app: await askToken('app', 3) };
  const checked = await unlessCancelled('Asking Slack…', checkAccess({ ...tokens, apiUrl: slackAddress(process.env) }));
  if ('problem' in checked) throw new Refusal(checked.problem);
  const known = (await folder.client.call('get_slack_status', {})).allowed_users;
  const users = await askUsers(known);
  if (users.join() !== known.join()) await saveSetting('slack.allowedUsers', users, folder.uri);
  await views.secrets.store(slackSecretName(folder.path), JSON.stringify(tokens));

  const done = `Slack is set up. Write to Cadre in "${inert(checked.team)}".`;
  const offers = folder.isInBackground ? [] : ['Keep Running in Background'];
  const advice = offers.length > 0 ? ' It answers while this window is open.' : '';
  if (await vscode.window.showInformationMessage(done + advice, ...offers))
    await vscode.commands.executeCommand('cadre.keepRunning', { folder: folder.uri.toString() });
};

export const disconnectSlack: Command = async (views, argument) => {
  const folder = await chooseFolder(views, argument);
  requireOwnHost(folder);
  const name = slackSecretName(folder.path);
  const { state } = await folder.client.call('get_slack_status', {});
  const wasStored = state !== 'off' || (await views.secrets.get(name)) !== undefined;
  await views.secrets.delete(name);
  // It may have the tokens from a window with other secrets than this one.
  if (folder.hostKind === 'background')
    await folder.client.call('furnish_host', await windowSettingsFor(folder, views.secrets, [name]));
  if (process.env[SLACK_VARIABLES.bot]) {
    const advice = `Unset it, or empty the settings slack.allowedUsers and slack.channel.`;
    void vscode.window.showWarningMessage(`Cadre still finds ${SLACK_VARIABLES.bot} in its environment. ${advice}`);
  } else if (wasStored) {
    reportDone(`Slack is disconnected from ${folder.name}, and its tokens are deleted.`);
  } else {
    throw new NothingToDo(`Slack is not set up for ${folder.name}.`);
  }
};
