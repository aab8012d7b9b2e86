import fs from 'node:fs/promises';
import path from 'node:path';
import * as vscode from 'vscode';
import { cadreHome, PRIVATE_DIR } from '../../store/layout';
import { codeOf } from '../../system/errors';
import { reportDone } from '../progress';
import { answered } from '../questions';
import { inert } from '../wording';
import { NothingToDo, type Command } from './command';
import { chooseFolder } from './targets';

export const openSettings: Command = async () => {
  await vscode.commands.executeCommand('workbench.action.openSettings', '@ext:cadre.cadre');
};

export const showLogs: Command = ({ log }) => {
  log.show();
  return Promise.resolve();
};

export const revokeGrants: Command = async (views, argument) => {
  const { client } = await chooseFolder(views, argument);
  const { grants } = await client.call('list_grants', {});
  if (grants.length === 0) throw new NothingToDo('Nothing is always allowed in this folder.');
  const items = grants.map(({ grant, description }) => ({ label: inert(description), grant }));
  const options = { canPickMany: true, placeHolder: 'Which should be asked about again?' } as const;
  const picked = await answered(vscode.window.showQuickPick(items, options));
  return client.call('revoke_grants', { grants: picked.map(({ grant }) => grant) });
};

export const resetBudget: Command = async (views, argument) => {
  await (await chooseFolder(views, argument)).client.call('reset_budget', {});
  reportDone('The budget is reset, and spending counts from 0 again.');
};

/** Opens the user's own copy of a prompt template, made from Cadre's if there is none. */
export const editPrompt: Command = async ({ extensionUri }) => {
  const items = [
    { label: 'Executive assistant', file: 'ea.md' },
    { label: 'Worker', file: 'worker.md' },
  ];
  const placeHolder = 'Whose prompt? It applies to conversations that begin afterwards.';
  const { file } = await answered(vscode.window.showQuickPick(items, { placeHolder }));
  const own = path.join(cadreHome(process.env), 'prompts', file);
  await fs.mkdir(path.dirname(own), PRIVATE_DIR);
  await fs
    .copyFile(path.join(extensionUri.fsPath, 'media', 'prompts', file), own, fs.constants.COPYFILE_EXCL)
    .catch((error: unknown) => {
      if (codeOf(error) !== 'EEXIST') throw error;
    });
  await vscode.window.showTextDocument(vscode.Uri.file(own));
};
