import * as vscode from 'vscode';
import { BUILTIN_LABEL } from '../../backends/builtin/backend';
import { EA_KEY } from '../../org/state';
import type { Folder } from '../folder';
import { saveModel } from '../builtin/model-setting';
import { pickModel } from '../builtin/pick-model';
import { answered, chooseFolder, Dismissed, type Command } from './targets';

export async function pickBackend(folder: Folder, placeHolder: string): Promise<string> {
  const current = folder.agents.get(EA_KEY)?.backend;
  const items = folder.client.call('list_backends', {}).then(({ backends }) => [
    ...backends
      .map((backend) => ({
        label: backend.label,
        description: backend.name === current ? 'current' : undefined,
        detail: !backend.available
          ? backend.label === BUILTIN_LABEL
            ? 'Needs only a model: an API key, a local server, or one that VS Code offers.'
            : backend.reason
          : backend.installed
            ? backend.command
            : 'Not installed. Cadre downloads it with npx when it first starts.',
        iconPath: new vscode.ThemeIcon(
          !backend.available ? 'circle-slash' : backend.installed ? 'check' : 'cloud-download',
        ),
        rank: !backend.available ? 2 : backend.installed ? 0 : 1,
        name: backend.name,
      }))
      .sort((a, b) => a.rank - b.rank),
    {
      label: 'Another ACP agent…',
      detail: 'Add it in the settings.',
      iconPath: new vscode.ThemeIcon('add'),
      name: undefined,
    },
  ]);
  const { name } = await answered(
    vscode.window.showQuickPick<vscode.QuickPickItem & { name?: string }>(items, { placeHolder }),
  );
  if (name !== undefined) return name;
  await vscode.commands.executeCommand('workbench.action.openSettings', 'cadre.backends');
  throw new Dismissed();
}

export const chooseBackend: Command = async (views, argument) => {
  const folder = await chooseFolder(views, argument);
  const backend = await pickBackend(folder, 'Which agent is your executive assistant?');
  const { backends } = await folder.client.call('list_backends', {});
  if (backends.some(({ name, label, available }) => name === backend && label === BUILTIN_LABEL && !available)) {
    await saveModel(await pickModel(views.secrets), folder.uri);
  }
  await folder.client.call('set_backend', { backend });
  const hold = folder.agents.get(EA_KEY)?.hold?.kind;
  if (hold && hold !== 'interrupted' && hold !== 'paused') await folder.client.call('resume_agent', { name: 'ea' });
};
