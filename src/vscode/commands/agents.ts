import * as vscode from 'vscode';
import type { AgentView } from '../../agents/view';
import { agentOnScreen } from '../chat/targets';
import { consented } from '../questions';
import { isEa } from '../wording';
import type { Command } from './command';
import { chooseAgent, currentAgent } from './targets';

const isLive = ({ killed }: AgentView): boolean => !killed;

export const openChat: Command = async (views, argument) => {
  const { folder, agent } = await currentAgent(views, argument);
  await views.chats.open(folder, agent.key);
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
    fits: ({ busy, hold }) => busy || hold?.kind === 'limited',
    question: 'Which agent should stop?',
    none: 'No agent is working.',
  });
  await folder.client.call('stop_agent', { name });
};

export const stopAll: Command = ({ folders }) =>
  Promise.all(folders.all.map(({ client }) => client.call('stop_all', {})));

export const killAgent: Command = async (views, argument) => {
  const { folder, agent, name } = await chooseAgent(views, argument, {
    fits: (candidate) => isLive(candidate) && !isEa(candidate),
    question: 'Which worker should end for good?',
    none: 'There is no worker.',
  });
  const detail = 'It ends for good, with the workers under it. Its chat and its changes to files stay.';
  await consented(() => vscode.window.showWarningMessage(`Kill "${agent.name}"?`, { modal: true, detail }, 'Kill'));
  await folder.client.call('kill_agent', { name });
};

export const dismissAgents: Command = async (views, argument) => {
  if (argument === undefined)
    return Promise.all(views.folders.all.map(({ client }) => client.call('dismiss_agents', {})));
  const { folder, name } = await currentAgent(views, argument);
  return folder.client.call('dismiss_agents', { name });
};

export const newConversation: Command = async (views, argument) => {
  const { folder, agent, name } = await agentOnScreen(views, argument);
  await folder.client.call('new_conversation', { name });
  await views.chats.open(folder, agent.key);
};
