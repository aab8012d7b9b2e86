import * as vscode from 'vscode';
import { BUILTIN_LABEL } from '../../backends/builtin/backend';
import { keyAddressOf } from '../../backends/builtin/faults';
import { originOf } from '../../builtin/models/connect';
import { PROVIDERS } from '../../builtin/models/providers';
import { modelDefinition } from '../../config/builtin';
import { changeModel, resumeWhere } from '../builtin/change-model';
import { askAddress, askKey } from '../builtin/keys';
import { answered } from '../questions';
import { useBackend } from './backends';
import type { Command } from './command';
import { eaIn, eaOrThreadIn, inAnyFolder } from './targets';

/** Whoever chooses a model wants their next goal to run on it, so the EA moves to the built-in agent. */
export const chooseModel: Command = (views, argument) =>
  changeModel(views, () =>
    inAnyFolder(views, argument, async (folder) => {
      const shown = views.chats.active;
      const onScreen = eaOrThreadIn(
        folder,
        shown?.folder === folder ? { folder: folder.uri.toString(), agent: shown.agent } : undefined,
      );
      const eas = new Map([eaIn(folder), onScreen].map((ea) => [ea.agent.key, ea]));
      for (const ea of eas.values())
        if (ea.agent.backendLabel !== BUILTIN_LABEL) await useBackend(views, ea, 'builtin');
    }),
  );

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
