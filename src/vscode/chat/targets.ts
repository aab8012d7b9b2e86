import * as vscode from 'vscode';
import type { Views } from '../commands/command';
import { chooseAgent, currentAgent, type Target } from '../commands/targets';
import { shownAgents } from '../shown-agents';

/** The agent whose chat is on screen. With none there, the user picks one if there is a choice. */
export async function receiverOf(views: Views, file: vscode.Uri | undefined): Promise<Target> {
  const shown = views.chats.active;
  if (shown && shown.folder.agents.get(shown.agent)?.killed === false) return agentOnScreen(views, undefined);
  const home = file && vscode.workspace.getWorkspaceFolder(file)?.uri.toString();
  const live = views.folders.all.flatMap(shownAgents).filter(({ killed }) => !killed);
  if (live.length <= views.folders.all.length) return currentAgent(views, { folder: home });
  return chooseAgent(views, undefined, { fits: ({ killed }) => !killed, question: 'To which agent?', none: '' });
}

/** The agent that the argument names, else the one whose chat is on screen, else the selected one. */
export function agentOnScreen(views: Views, argument: unknown): Promise<Target> {
  const shown = views.chats.active;
  return currentAgent(views, argument ?? (shown && { folder: shown.folder.uri.toString(), agent: shown.agent }));
}
