import * as vscode from 'vscode';
import type { BackendStatus } from '../../agents/backend-list';
import { BUILTIN_LABEL } from '../../backends/builtin/backend';
import { pickModel } from '../builtin/pick-model';
import type { Folder } from '../folder';
import { answered, Dismissed } from '../questions';
import { saveSetting } from '../settings';
import { Obstacle, type Views } from './command';
import { addFromRegistry } from './registry';

type Item = vscode.QuickPickItem & { backend?: BackendStatus };

const FROM_REGISTRY: Item = {
  label: 'An agent from the ACP registry…',
  detail: 'Cadre downloads it and saves it in your settings.',
  iconPath: new vscode.ThemeIcon('cloud-download'),
};

const ANOTHER: Item = {
  label: 'Another ACP agent…',
  detail: 'Add it in the settings.',
  iconPath: new vscode.ThemeIcon('add'),
};

function needsModel({ label, available }: BackendStatus): boolean {
  return label === BUILTIN_LABEL && !available;
}

/** A lower rank is listed first. */
function readinessOf(backend: BackendStatus): { rank: number; icon: string; detail: string } {
  if (needsModel(backend))
    return { rank: 1, icon: 'key', detail: 'Needs only an API key, a local server, or a model in VS Code.' };
  if (!backend.available) return { rank: 3, icon: 'circle-slash', detail: backend.reason };
  if (backend.installed) return { rank: 0, icon: 'check', detail: backend.command };
  return {
    rank: 2,
    icon: 'cloud-download',
    detail: 'Not installed. Cadre downloads it with npx when it first starts.',
  };
}

/** The name of a backend that can start. For the built-in agent, the user is asked for a model if it has none. */
export async function pickBackend(
  { secrets }: Views,
  folder: Folder,
  { question, current, except }: { question: string; current?: string; except?: string },
): Promise<string> {
  const items = folder.client.call('list_backends', {}).then(({ backends }): Item[] => [
    ...backends
      .filter(({ name }) => name !== except)
      .map((backend) => ({ backend, ...readinessOf(backend) }))
      .sort((a, b) => a.rank - b.rank)
      .map(({ backend, icon, detail }) => ({
        label: backend.label,
        description: backend.name === current ? 'current' : undefined,
        detail,
        iconPath: new vscode.ThemeIcon(icon),
        backend,
      })),
    FROM_REGISTRY,
    ANOTHER,
  ]);
  const picked = await answered(vscode.window.showQuickPick(items, { placeHolder: question }));
  if (picked === FROM_REGISTRY) return addFromRegistry(folder);
  const { backend } = picked;
  if (!backend) {
    await vscode.commands.executeCommand('workbench.action.openSettings', 'cadre.backends');
    throw new Dismissed();
  }
  if (needsModel(backend)) await saveSetting('builtin.model', await pickModel(secrets), folder.uri);
  else if (!backend.available) throw new Obstacle(backend.reason, { 'Check Set-up': 'cadre.checkSetUp' });
  return backend.name;
}
