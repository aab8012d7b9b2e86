import * as vscode from 'vscode';
import type { SetupCheck } from '../../controller/setup/check';
import { changeModel } from '../builtin/change-model';
import { showChecks } from '../first-run/check-list';
import { runFix } from '../first-run/run-fix';
import { copyExample } from '../first-run/scratch-copy';
import { openWalkthrough } from '../first-run/walkthrough';
import { during } from '../progress';
import { useBackend } from './backends';
import type { Command, Views } from './command';
import { signInToMcpServer } from './mcp-sign-in';
import { setApiKey } from './models';
import { eaIn, inAnyFolder } from './targets';

export const getStarted: Command = () => openWalkthrough();

export const tryExample: Command = async ({ extensionUri }) => {
  const folder = await during('Copying the example', () => copyExample(extensionUri.fsPath));
  // If this window has a folder, the example opens in a new one, so that the folder's agents keep running.
  const where = vscode.workspace.workspaceFolders ? { forceNewWindow: true } : { forceReuseWindow: true };
  await vscode.commands.executeCommand('vscode.openFolder', vscode.Uri.file(folder), { ...where, noRecentEntry: true });
};

export const checkSetUp: Command = (views, argument) =>
  inAnyFolder(views, argument, async (folder) => {
    for (;;) {
      const check = await showChecks(async (ask, signal) => {
        if (views.folders.all.length > 0) return folder.client.call('check_setup', { ask }, signal);
        return (await import('../../controller/setup/without-folder')).checkSetupWithoutFolder(
          folder.host,
          ask,
          signal,
        );
      });
      if (check.state === 'ready' && check.backend !== undefined) return useBackend(views, eaIn(folder), check.backend);
      if (!(await fix(views, check))) return;
    }
  });

/** Resolves to whether the fix is over, so that the list can show its effect. Others are for the user to finish. */
async function fix(views: Views, { state, fix }: SetupCheck): Promise<boolean> {
  const { command, keyAddress, mcpServer, setting, file, url } = fix ?? {};
  if (mcpServer !== undefined) return signInToMcpServer(views, mcpServer).then(() => true);
  const isSlack = setting?.startsWith('slack.') ?? false;
  if (command !== undefined && !isSlack) return runFix(state === 'sign-in' ? 'Sign In' : 'Install', command);
  if (keyAddress !== undefined || setting === 'builtin.model') {
    await (keyAddress === undefined ? changeModel(views) : setApiKey(views, keyAddress));
    return true;
  }
  if (isSlack) await vscode.commands.executeCommand('cadre.setUpSlack');
  else if (file !== undefined) await vscode.window.showTextDocument(vscode.Uri.file(file));
  else if (setting)
    await vscode.commands.executeCommand('workbench.action.openSettings', `cadre.${setting.split('.', 2).join('.')}`);
  else if (url !== undefined) await vscode.env.openExternal(vscode.Uri.parse(url));
  else if (fix) await vscode.window.showInformationMessage(fix.text, { modal: true });
  return false;
}
