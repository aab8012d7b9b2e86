import * as vscode from 'vscode';
import { Refusal } from '../../operations/refusal';
import type { Command, Views } from '../commands/command';
import { draftFor, Problems, problemsAt } from './problems';
import { receiverOf } from './targets';

function refuseIfNotOnDisk(uri: vscode.Uri): void {
  if (uri.scheme !== 'file') throw new Refusal('An agent can read only files on disk. Save this one first.');
}

/** While the chat has the keyboard, it is the file that was last worked in. */
function currentFile({ chats }: Views): vscode.Uri {
  return vscode.window.activeTextEditor?.document.uri ?? vscode.Uri.file(chats.selection.read().path);
}

export const addSelection: Command = async (views) => {
  const file = currentFile(views);
  refuseIfNotOnDisk(file);
  const attachment = views.chats.selection.read();
  const { folder, agent } = await receiverOf(views, file);
  await views.chats.addToDraft(folder, agent.key, { text: '', attachments: [attachment] });
};

/** The Explorer passes the row that was clicked, and all that are selected. */
export const addFiles: Command = async (views, clicked, selected) => {
  const given: unknown[] = Array.isArray(selected) && selected.length > 0 ? selected : [clicked];
  const uris = given.filter((uri) => uri instanceof vscode.Uri);
  const files = uris.length > 0 ? uris : [currentFile(views)];
  files.forEach(refuseIfNotOnDisk);
  const attachments = files.map(({ fsPath }) => ({ path: fsPath }));
  const { folder, agent } = await receiverOf(views, files[0]);
  await views.chats.addToDraft(folder, agent.key, { text: '', attachments });
};

/** The quick fix passes its problem. From the palette it is those at the cursor. */
export const addProblem: Command = async (views, argument) => {
  const problems = argument instanceof Problems ? argument : problemsAt(vscode.window.activeTextEditor);
  const draft = draftFor(problems);
  const { folder, agent } = await receiverOf(views, problems.document.uri);
  await views.chats.addToDraft(folder, agent.key, draft);
};
