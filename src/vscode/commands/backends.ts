import * as vscode from 'vscode';
import { BUILTIN_LABEL } from '../../backends/builtin/backend';
import type { BackendStatus } from '../../org/roster';
import type { Folder } from '../folder';
import { saveModel } from '../builtin/model-setting';
import { pickModel } from '../builtin/pick-model';
import { answered, currentEa, Dismissed, type Command } from './targets';

function needsModel({ label, available }: BackendStatus): boolean {
  return label === BUILTIN_LABEL && !available;
}

/** How ready a backend is. A lower rank is listed first. */
function standingOf(backend: BackendStatus): { rank: number; iconPath: vscode.ThemeIcon; detail: string } {
  const standing = (rank: number, icon: string, detail: string): ReturnType<typeof standingOf> => ({
    rank,
    iconPath: new vscode.ThemeIcon(icon),
    detail,
  });
  if (needsModel(backend)) return standing(1, 'key', 'Needs only an API key, a local server, or a model in VS Code.');
  if (!backend.available) return standing(3, 'circle-slash', backend.reason);
  if (backend.installed) return standing(0, 'check', backend.command);
  return standing(2, 'cloud-download', 'Not installed. Cadre downloads it with npx when it first starts.');
}

export async function pickBackend(folder: Folder, placeHolder: string, ea = folder.ea()): Promise<string> {
  const current = ea?.backend;
  const items = folder.client.call('list_backends', {}).then(({ backends }) => [
    ...backends
      .map((backend) => ({
        label: backend.label,
        description: backend.name === current ? 'current' : undefined,
        ...standingOf(backend),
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
  const { folder, agent, name } = await currentEa(views, argument);
  const backend = await pickBackend(folder, 'Which agent is your executive assistant?', agent);
  const { backends } = await folder.client.call('list_backends', {});
  if (backends.some((status) => status.name === backend && needsModel(status))) {
    await saveModel(await pickModel(views.secrets), folder.uri);
  }
  await folder.client.call('set_backend', { backend, name });
  const hold = folder.agents.get(agent.key)?.hold?.kind;
  if (hold && hold !== 'interrupted' && hold !== 'paused') await folder.client.call('resume_agent', { name });
};
