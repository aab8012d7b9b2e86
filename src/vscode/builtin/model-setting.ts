import * as vscode from 'vscode';
import { modelDefinition, type ModelDefinition } from '../../config/builtin';

const SETTING = 'cadre.builtin.model';

export function savedModel(): ModelDefinition | undefined {
  return modelDefinition.safeParse(vscode.workspace.getConfiguration().get(SETTING)).data;
}

/** In the user's settings, unless a narrower level sets it and would hide the choice. */
export async function saveModel(model: ModelDefinition, folder: vscode.Uri | undefined): Promise<void> {
  const settings = vscode.workspace.getConfiguration(undefined, folder);
  const { workspaceFolderValue, workspaceValue } = settings.inspect(SETTING) ?? {};
  const { WorkspaceFolder, Workspace, Global } = vscode.ConfigurationTarget;
  await settings.update(SETTING, model, workspaceFolderValue ? WorkspaceFolder : workspaceValue ? Workspace : Global);
}
