import * as vscode from 'vscode';
import type { ChatPanels } from '../chat/panels';
import { dispatcher, workbenchHandlers, type Handlers, type WorkbenchContext } from '../pages/handlers';
import { problemCommand } from '../tree/folder-row';
import type { DashboardFeed } from './feed';
import { params, type Calls } from './protocol';

export interface CallContext extends WorkbenchContext {
  chats: ChatPanels;
  feed: DashboardFeed;
  takeKeyboard: () => void;
}

const handlers: Handlers<Calls, CallContext> = {
  ...workbenchHandlers,
  answer: (answer, { folder }) => folder.client.call('answer_request', answer),
  openDiff: ({ diff, applied }, { chats, workdir, column }) => chats.diffs.open(workdir, diff, applied, column),
  async command({ name, ...pointer }, { folder, chats, column, takeKeyboard }) {
    const { agent } = pointer;
    if (agent !== undefined && !folder.agents.has(agent))
      throw new Error('That agent was dismissed, and its chat with it.');
    if (name === 'openChat' && agent !== undefined) await chats.open(folder, agent, { column });
    else await vscode.commands.executeCommand(`cadre.${name}`, { folder: folder.uri.toString(), ...pointer });
    // VS Code 1.114 does not always give the keyboard back to a page after a modal dialog.
    if (name === 'killAgent' || name === 'deleteEa') takeKeyboard();
  },
  watch: ({ agent }, { feed }) => feed.watch(agent),
  readScreen: async ({ agent }, { folder }) =>
    (await folder.client.call('get_agent', { name: `#${agent}` })).output_tail,
  async openProblem({ message }, { folder }) {
    const problem = folder.problems.find((candidate) => candidate.message === message);
    if (!problem) return;
    const { command, arguments: args } = problemCommand({ kind: 'problem', folder: folder.uri.toString(), problem });
    await vscode.commands.executeCommand(command, args?.[0]);
  },
  markRead: (_params, { feed }) => feed.markRead(),
};

export const handleCall = dispatcher<Calls, CallContext>(params, handlers);
