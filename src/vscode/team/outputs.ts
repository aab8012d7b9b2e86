import * as vscode from 'vscode';
import type { Disposable } from '../../system/disposable';
import { addressIn, documentUri, folderAt } from '../documents/addresses';
import type { Folder } from '../folder';
import type { Folders } from '../folders';
import { OUTPUT_SCHEME } from './schemes';

async function resultOf(folder: Folder, run: string, task: string) {
  const { tasks } = await folder.client.call('get_run', { run_id: run });
  const result = tasks.find(({ id }) => id === task);
  if (!result) throw new Error(`This run has no task "${task}".`);
  return result;
}

export function registerOutputDocuments(folders: Folders): Disposable {
  return vscode.workspace.registerTextDocumentContentProvider(OUTPUT_SCHEME, {
    async provideTextDocumentContent(uri) {
      const { folder, run = '', key = '' } = addressIn(uri);
      return (await resultOf(folderAt(folders, folder), run, key)).output;
    },
  });
}

/** Shows the whole of a task's output, which the run view has only the start of. */
export async function openOutput(
  folder: Folder,
  run: string,
  task: string,
  viewColumn: vscode.ViewColumn,
): Promise<void> {
  const { outputFile, attempts } = await resultOf(folder, run, task);
  const document = documentUri(OUTPUT_SCHEME, `${task} (Output)`, { folder: folder.uri.toString(), run, key: task });
  // The editor keeps a document by its URI, so each attempt has its own.
  const uri = outputFile === undefined ? document.with({ fragment: String(attempts) }) : vscode.Uri.file(outputFile);
  await vscode.commands.executeCommand('vscode.open', uri, { viewColumn });
}
