import * as vscode from 'vscode';
import type { Disposable } from '../../system/disposable';
import { messageOf } from '../../system/errors';
import type { Folder } from '../folder';
import type { Folders } from '../folders';
import { inert } from '../wording';

const [ACCEPT, DECLINE] = ['Set Up Tests', "Don't Ask Again"];

/** Offers the set-up once, when an EA first gets to work in a folder whose changes would be unverified. */
export function offerSetUp(folders: Folders, log: vscode.LogOutputChannel): Disposable {
  const considered = new WeakSet<Folder>();
  return folders.onDidUpdate((folder) => {
    if (considered.has(folder) || !folder.chatEas.some(({ busy }) => busy)) return;
    considered.add(folder);
    offer(folder).catch((error: unknown) => log.error(messageOf(error)));
  });
}

async function offer({ client, name, uri }: Folder): Promise<void> {
  if (!(await client.call('get_setup_offer', {})).due) return;
  const message = `Cadre has no test command for ${name}, so the work of agents there is unverified.`;
  const answer = await vscode.window.showInformationMessage(inert(message), ACCEPT, DECLINE);
  if (answer === ACCEPT) await vscode.commands.executeCommand('cadre.setUpTests', { folder: uri.toString() });
  else if (answer === DECLINE) await client.call('decline_setup', {});
}
