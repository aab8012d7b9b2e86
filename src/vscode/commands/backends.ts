import * as vscode from 'vscode';
import { pickModel } from '../builtin/pick-model';
import { tick } from '../first-run/walkthrough';
import { reportDone } from '../progress';
import { answered } from '../questions';
import { saveSetting } from '../settings';
import { inert } from '../wording';
import type { Command, Views } from './command';
import { pickBackend } from './pick-backend';
import { addFromRegistry } from './registry';
import { eaOrThreadIn, inAnyFolder, type Target } from './targets';

/** With the argument `builtin`, as from the walkthrough, the only question is its model. */
export const chooseBackend: Command = (views, argument) =>
  inAnyFolder(views, argument, async (folder) => {
    const ea = eaOrThreadIn(folder, argument);
    if (argument === 'builtin') {
      await saveSetting('builtin.model', await pickModel(views.secrets), folder.uri);
      return useBackend(views, ea, argument);
    }
    const question = 'Which agent is your executive assistant?';
    return useBackend(views, ea, await pickBackend(views, folder, { question, current: ea.agent.backend }));
  });

export const addRegistryAgent: Command = (views, argument) =>
  inAnyFolder(views, argument, async (folder) => {
    const backend = await addFromRegistry(folder);
    const news = `The backend "${backend}" is ready for workers and teams.`;
    await answered(vscode.window.showInformationMessage(news, 'Use as Executive Assistant'));
    await useBackend(views, eaOrThreadIn(folder, argument), backend);
  });

/** Puts an EA on `backend`. In a window with no folder, that becomes the default for all. */
export async function useBackend({ folders }: Views, { folder, agent, name }: Target, backend: string): Promise<void> {
  // An EA whose agent is missing or signed out has nothing to lose.
  if (agent.used && agent.backend !== undefined && agent.backend !== backend && !agent.hold) {
    const detail = 'Its chat and its workers stay, but the new agent begins without the conversation.';
    const question = inert(`Move your executive assistant to ${backend}?`);
    await answered(vscode.window.showWarningMessage(question, { modal: true, detail }, 'Switch'));
  }
  const { label } = await folder.client.call('set_backend', { backend, name });
  if (folders.all.length === 0) await saveSetting('agent.default', backend);
  const { hold } = folder.agents.get(agent.key) ?? {};
  if (hold && hold.kind !== 'interrupted' && hold.kind !== 'paused') await folder.client.call('resume_agent', { name });
  reportDone(`Your executive assistant runs on ${label}.`);
  tick('agent');
}
