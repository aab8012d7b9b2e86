import * as vscode from 'vscode';
import type { Hold } from '../../agents/view';
import { BUILTIN_LABEL } from '../../backends/builtin/backend';
import { keyAddressOf, NO_MODEL } from '../../backends/builtin/faults';
import { changeModel } from '../builtin/change-model';
import { runFix } from '../first-run/run-fix';
import { needsOf } from '../needs';
import { answered } from '../questions';
import { inert, isEa } from '../wording';
import { chooseBackend } from './backends';
import { NothingToDo, type Command, type Views } from './command';
import { setApiKey } from './models';
import { pickBackend } from './pick-backend';
import { chooseAgent, type Target } from './targets';

/** Does whatever lets a stopped agent go on, such as installing it or signing it in. */
export const fixAgent: Command = async (views, argument) => {
  const target = await chooseAgent(views, argument, {
    fits: ({ hold }) => hold !== undefined,
    question: 'Which agent should go on?',
    none: 'No agent has failed or is paused.',
  });
  const { hold } = target.agent;
  const keyAddress = hold?.kind === 'sign-in' ? keyAddressOf(hold.methods) : undefined;
  if (keyAddress !== undefined) return setApiKey(views, keyAddress);
  if (hold?.kind === 'missing' && target.agent.backendLabel === BUILTIN_LABEL) {
    const hasOneNow = hold.message === NO_MODEL && (await isAvailableNow(target));
    return hasOneNow ? resume(target) : changeModel(views);
  }
  if (hold?.kind === 'sign-in' && hold.methods.length > 0) return signIn(views, target, hold);
  if (hold?.kind === 'missing' && !(await isAvailableNow(target))) return provide(views, target, hold);
  return resume(target);
};

export const handOver: Command = async (views, argument) => {
  const { folder, agent, name } = await chooseAgent(views, argument, {
    fits: ({ hold }) => hold?.kind === 'limited',
    question: 'Whose work should another agent take over?',
    none: 'No agent is rate limited.',
  });
  const question = `Which agent takes over from ${agent.backendLabel ?? 'it'}?`;
  const backend = await pickBackend(views, folder, { question, except: agent.backend });
  await folder.client.call('hand_over', { name, backend });
};

export const resumeAll: Command = async ({ folders }) => {
  const paused = needsOf(folders).filter(({ agent }) => agent.hold?.kind === 'paused');
  const resumed = await Promise.all(folders.all.map(({ client }) => client.call('resume_interrupted', {})));
  if (paused.length === 0 && resumed.every(({ agents, runs }) => agents.length + runs.length === 0))
    throw new NothingToDo('No agent is interrupted or paused.');
  await Promise.all(paused.map(({ folder, agent }) => folder.client.call('resume_agent', { name: `#${agent.key}` })));
};

function resume({ folder, name }: Target): Promise<unknown> {
  return folder.client.call('resume_agent', { name });
}

async function signIn(
  { terminals }: Views,
  { folder, agent, name }: Target,
  { methods }: Hold & { kind: 'sign-in' },
): Promise<unknown> {
  const items = [
    ...methods.map((method) => ({ label: inert(method.name), detail: inert(method.description ?? ''), method })),
    { label: 'I have signed in another way', detail: 'Try again.', method: undefined },
  ];
  const placeHolder = `Sign in to ${agent.backendLabel ?? 'the agent'}`;
  const { method } = await answered(vscode.window.showQuickPick(items, { placeHolder }));
  if (!method) return resume({ folder, agent, name });
  if (method.inTerminal) terminals.show(folder, agent);
  return folder.client.call('sign_in', { name, method: method.id });
}

async function isAvailableNow({ folder, agent }: Target): Promise<boolean> {
  const { backends } = await folder.client.call('list_backends', {});
  return backends.some(
    (backend) =>
      backend.available && (agent.backend === undefined ? backend.installed : backend.name === agent.backend),
  );
}

async function provide(views: Views, target: Target, { install, url }: Hold & { kind: 'missing' }): Promise<unknown> {
  if (install !== undefined) return (await runFix('Install', install)) && resume(target);
  if (url !== undefined) return vscode.env.openExternal(vscode.Uri.parse(url));
  if (isEa(target.agent))
    return chooseBackend(views, { folder: target.folder.uri.toString(), agent: target.agent.key });
  return vscode.commands.executeCommand('workbench.action.openSettings', 'cadre.backends');
}
