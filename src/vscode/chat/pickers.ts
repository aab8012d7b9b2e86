import * as vscode from 'vscode';
import type { AgentView } from '../../agents/view';
import type { Choice } from '../../backends/contract';
import { Refusal } from '../../operations/refusal';
import { changeModel } from '../builtin/change-model';
import type { Command } from '../commands/command';
import { chooseAgent, type Target } from '../commands/targets';
import { unlessCancelled } from '../progress';
import { answered, consented } from '../questions';
import { inert, mayOffer, titleOf } from '../wording';
import { followsSetting } from './chat-view';

function choicesOf({ folder, agent, name }: Target) {
  const title = inert(`Asking ${agent.backendLabel ?? 'the agent'} what it offers`);
  return unlessCancelled(title, folder.client.call('list_choices', { name }));
}

async function pick<C extends Choice>(what: string, agent: AgentView, choices: readonly C[], current?: string) {
  if (choices.length < 2) throw new Refusal(`${agent.backendLabel ?? titleOf(agent)} offers no choice of ${what}.`);
  const items = choices.map((choice) => ({
    choice,
    label: inert(choice.name),
    description: choice.id === current ? 'current' : undefined,
    detail: inert(choice.description ?? ''),
  }));
  const placeHolder = `Choose the ${what} of ${titleOf(agent)}`;
  return (await answered(vscode.window.showQuickPick(items, { placeHolder, matchOnDetail: true }))).choice;
}

export const setMode: Command = async (views, argument) => {
  const target = await chooseAgent(views, argument, {
    fits: (agent) => !agent.killed && (agent.modes.length > 1 || mayOffer(agent)),
    question: 'Whose mode?',
    none: 'No agent has a choice of modes.',
  });
  const { folder, agent, name } = target;
  const { modes, mode: current } = await choicesOf(target);
  const mode = await pick('mode', agent, modes, current);
  if (mode.mayNotAsk && mode.id !== current) {
    const detail =
      'Cadre does not know this agent. If it does not ask in this mode, your permission rules cannot stop its commands and edits.';
    const question = inert(`Switch to the mode "${mode.name}"?`);
    await consented(() => vscode.window.showWarningMessage(question, { modal: true, detail }, 'Switch'));
  }
  await folder.client.call('set_mode', { name, mode: mode.id });
};

export const setModel: Command = async (views, argument) => {
  const target = await chooseAgent(views, argument, {
    fits: (agent) => !agent.killed && (agent.modelName !== undefined || mayOffer(agent) || followsSetting(agent)),
    question: 'Whose model?',
    none: 'No agent has a choice of models.',
  });
  const { folder, agent, name } = target;
  if (followsSetting(agent)) return changeModel(views);
  const { models, model: current } = await choicesOf(target);
  return folder.client.call('set_model', { name, model: (await pick('model', agent, models, current)).id });
};

const ON_OR_OFF = [
  { id: 'true', name: 'On' },
  { id: 'false', name: 'Off' },
];

export const setOption: Command = async (views, argument) => {
  const target = await chooseAgent(views, argument, {
    fits: (agent) => !agent.killed && (agent.hasOptions ?? mayOffer(agent)),
    question: 'Whose option?',
    none: 'No agent has options.',
  });
  const { folder, agent, name } = target;
  const items = (await choicesOf(target)).options.map((option) => ({
    option,
    label: inert(option.name),
    description: inert((option.choices ?? ON_OR_OFF).find(({ id }) => id === String(option.value))?.name ?? ''),
    detail: inert(option.description ?? ''),
  }));
  if (items.length === 0) throw new Refusal(`${agent.backendLabel ?? titleOf(agent)} offers no options.`);
  const { option } = await answered(vscode.window.showQuickPick(items, { placeHolder: 'Set which option?' }));
  const { id } = await pick(option.name.toLowerCase(), agent, option.choices ?? ON_OR_OFF, String(option.value));
  await folder.client.call('set_option', { name, option: option.id, value: option.choices ? id : id === 'true' });
};
