import * as vscode from 'vscode';
import type { AgentView } from '../../agents/view';
import { BUILTIN_LABEL } from '../../backends/builtin/backend';
import { keyAddressOf } from '../../backends/builtin/faults';
import { modelLabel, originOf } from '../../builtin/models/connect';
import { PROVIDERS } from '../../builtin/models/providers';
import { modelDefinition } from '../../config/builtin';
import { askAddress, askKey } from '../builtin/keys';
import { pickModel } from '../builtin/pick-model';
import { tick } from '../first-run/walkthrough';
import { needsOf } from '../needs';
import { reportDone } from '../progress';
import { answered } from '../questions';
import { saveSetting } from '../settings';
import type { Command, Views } from './command';

export const chooseModel: Command = async (views) => {
  const model = await pickModel(views.secrets);
  await saveSetting('builtin.model', model, views.folders.all.length === 1 ? views.folders.all[0]?.uri : undefined);
  reportDone(`The built-in agent's model is ${modelLabel(model)}.`);
  tick('agent');
  await resumeWhere(
    views,
    ({ hold, backend, backendLabel }) =>
      (hold?.kind === 'missing' && backend === undefined) ||
      (backendLabel === BUILTIN_LABEL && ['missing', 'sign-in', 'failed'].includes(hold?.kind ?? '')),
  );
};

/** `argument` may be the address that the key is for. */
export const setApiKey: Command = async (views, argument) => {
  const address = originOf(typeof argument === 'string' ? argument : await pickAddress());
  if (address === undefined) throw new Error('A key is for an address that starts with http:// or https://.');
  await askKey(views.secrets, address);
  await resumeWhere(views, ({ hold }) => hold?.kind === 'sign-in' && keyAddressOf(hold.methods) === address);
};

async function pickAddress(): Promise<string> {
  const model = modelDefinition.safeParse(vscode.workspace.getConfiguration('cadre').get('builtin.model')).data;
  const own = typeof model === 'object' ? originOf(model.baseURL) : undefined;
  const providers = [...PROVIDERS]
    .filter(([name, { keyVariables }]) => keyVariables && name !== 'openai-responses')
    .map(([, { label, baseURL }]) => ({ label, description: originOf(baseURL) }));
  const items = [
    ...(own ? [{ label: "Your model's server", description: own }] : []),
    ...providers,
    { label: 'Another server…', description: undefined },
  ];
  const { description } = await answered(vscode.window.showQuickPick(items, { placeHolder: 'Whose API key?' }));
  return description ?? askAddress('https://');
}

async function resumeWhere({ folders }: Views, fits: (agent: AgentView) => boolean): Promise<void> {
  const held = needsOf(folders).filter(({ agent }) => fits(agent));
  await Promise.all(held.map(({ folder, agent }) => folder.client.call('resume_agent', { name: `#${agent.key}` })));
}
