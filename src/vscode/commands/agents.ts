import * as vscode from 'vscode';
import type { AgentView } from '../../org/view';
import { inert } from '../wording';
import { answered, chooseAgent, currentAgent, type Command } from './targets';

const isLive = ({ killed }: AgentView): boolean => !killed;

export const openChat: Command = async (views, argument) => {
  const { folder, agent } = await currentAgent(views, argument);
  views.chats.open(folder, agent.key);
};

export const addSelection: Command = async (views) => {
  const file = vscode.window.activeTextEditor?.document.uri;
  const shown = views.chats.active;
  const pointer = shown
    ? { folder: shown.folder.uri.toString(), agent: shown.agent }
    : { folder: file && vscode.workspace.getWorkspaceFolder(file)?.uri.toString() };
  const { folder, agent } = await currentAgent(views, pointer);
  views.chats.addSelection(folder, agent.key);
};

export const showTerminal: Command = async (views, argument) => {
  const { folder, agent } = await chooseAgent(views, argument, {
    fits: ({ hasTerminal }) => hasTerminal,
    question: 'Whose terminal?',
    none: 'No agent has run a command yet.',
  });
  views.terminals.show(folder, agent);
};

export const stopAgent: Command = async (views, argument) => {
  const { folder, name } = await chooseAgent(views, argument, {
    fits: ({ busy }) => busy,
    question: 'Which agent should stop?',
    none: 'No agent is working.',
  });
  await folder.client.call('stop_agent', { name });
};

export const stopAll: Command = ({ folders }) =>
  Promise.all(folders.all.map(({ client }) => client.call('stop_all', {})));

export const killAgent: Command = async (views, argument) => {
  const { folder, agent, name } = await chooseAgent(views, argument, {
    fits: (candidate) => isLive(candidate) && candidate.parent !== undefined,
    question: 'Which worker should end for good?',
    none: 'There is no worker.',
  });
  const detail = 'It ends for good, with the workers under it. Its chat and its changes to files stay.';
  await answered(vscode.window.showWarningMessage(`Kill "${agent.name}"?`, { modal: true, detail }, 'Kill'));
  await folder.client.call('kill_agent', { name });
};

export const dismissAgents: Command = async (views, argument) => {
  if (argument === undefined)
    return Promise.all(views.folders.all.map(({ client }) => client.call('dismiss_agents', {})));
  const { folder, name } = await currentAgent(views, argument);
  return folder.client.call('dismiss_agents', { name });
};

export const newConversation: Command = async (views, argument) => {
  const { folder, agent, name } = await currentAgent(views, argument);
  await folder.client.call('new_conversation', { name });
  views.chats.open(folder, agent.key);
};

export const setMode: Command = async (views, argument) => {
  const { folder, agent, name } = await chooseAgent(views, argument, {
    fits: ({ modes }) => modes.length > 1,
    question: 'Whose mode?',
    none: 'No running agent has a choice of modes.',
  });
  const items = agent.modes.map(({ id, name: label, description = '' }) => ({
    id,
    label: inert(label),
    description: id === agent.mode ? 'current' : undefined,
    detail: inert(description),
  }));
  const { id } = await answered(vscode.window.showQuickPick(items, { placeHolder: 'Choose a mode' }));
  await folder.client.call('set_mode', { name, mode: id });
};
