import * as vscode from 'vscode';
import { Refusal } from '../../operations/refusal';
import type { Command } from '../commands/command';
import { answered } from '../questions';
import { titleOf } from '../wording';
import { agentOnScreen } from './targets';

export { addFiles, addProblem, addSelection } from './add-to-draft';
export { setMode, setModel, setOption } from './pickers';

export const searchChat: Command = async (views, argument) => {
  const { folder, agent } = await agentOnScreen(views, argument);
  await views.chats.search(folder, agent.key);
};

export const exportChat: Command = async (views, argument) => {
  const { folder, agent, name } = await agentOnScreen(views, argument);
  const file = await answered(
    vscode.window.showSaveDialog({
      title: `Export the Chat of ${titleOf(agent)}`,
      saveLabel: 'Export',
      defaultUri: vscode.Uri.joinPath(folder.uri, `chat-${agent.name}.md`),
      filters: { Markdown: ['md'] },
    }),
  );
  if (file.scheme !== 'file') throw new Refusal(`Choose a place on the machine that holds ${folder.name}.`);
  await vscode.window.withProgress({ location: vscode.ProgressLocation.Window, title: 'Exporting the chat' }, () =>
    folder.client.call('export_transcript', { name, file: file.fsPath }),
  );
  await vscode.commands.executeCommand('vscode.open', file);
};
