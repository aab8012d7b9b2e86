import * as vscode from 'vscode';
import type { Disposable } from '../../system/disposable';
import { oneLine } from '../../system/excerpt';
import { documentUri, folderAt } from '../documents/addresses';
import { registerVirtualFiles } from '../documents/virtual-files';
import type { Folder } from '../folder';
import type { Folders } from '../folders';
import { inert, moment } from '../wording';
import { MEMORY_SCHEME } from './schemes';

/** A run's shared memory, or without `run` the EA's. */
export interface Memory {
  folder: Folder;
  run?: string;
}

/** An entry opens in a real editor, and saving it writes the entry. */
export function registerMemoryFiles(folders: Folders): Disposable {
  return registerVirtualFiles(MEMORY_SCHEME, {
    async read({ folder, run, key = '' }) {
      const { value, at } = await folderAt(folders, folder).client.call('memory_get', { key, run_id: run });
      return { text: value, at };
    },
    write: ({ folder, run, key = '' }, value) =>
      folderAt(folders, folder).client.call('memory_set', { key, value, run_id: run }),
  });
}

export async function editEntry({ folder, run }: Memory, key: string, viewColumn?: vscode.ViewColumn): Promise<void> {
  const uri = documentUri(MEMORY_SCHEME, key, { folder: folder.uri.toString(), run, key });
  await vscode.window.showTextDocument(uri, { viewColumn });
}

export async function addEntry({ folder, run }: Memory): Promise<void> {
  const { entries } = await folder.client.call('memory_list', { run_id: run });
  const box = { title: 'Add to the shared memory', ignoreFocusOut: true };
  const validateInput = (text: string): string | undefined => {
    if (text.trim() === '') return 'Give it a key.';
    return entries.some(({ key }) => key === text.trim()) ? 'An entry has that key.' : undefined;
  };
  const key = await vscode.window.showInputBox({ ...box, prompt: 'Its key', validateInput });
  if (key === undefined) return;
  const value = await vscode.window.showInputBox({ ...box, prompt: 'Its value' });
  if (value !== undefined) await folder.client.call('memory_set', { key: key.trim(), value, run_id: run });
}

export async function deleteEntry({ folder, run }: Memory, key: string): Promise<void> {
  const question = `Delete "${oneLine(key, 80)}" from the shared memory?`;
  const choice = await vscode.window.showWarningMessage(question, { modal: true }, 'Delete');
  if (choice) await folder.client.call('memory_delete', { key, run_id: run });
}

/** Lists the entries, and edits, adds or deletes one. */
export async function browseMemory(memory: Memory): Promise<void> {
  const { entries } = await memory.folder.client.call('memory_list', { run_id: memory.run });
  const listed = entries.map(({ key, value, author, at }) => ({
    label: inert(key),
    description: inert(`${author} · ${moment(at)}`),
    detail: inert(oneLine(value, 200)),
    key,
    choose: () => editEntry(memory, key),
  }));
  const remove = async () => {
    const picked = await vscode.window.showQuickPick(listed, { placeHolder: 'Which entry should be deleted?' });
    if (picked) await deleteEntry(memory, picked.key);
  };
  const items: (vscode.QuickPickItem & { choose: () => Promise<void> })[] = [
    ...listed,
    { label: 'Add an entry…', iconPath: new vscode.ThemeIcon('add'), choose: () => addEntry(memory) },
  ];
  if (listed.length > 0)
    items.push({ label: 'Delete an entry…', iconPath: new vscode.ThemeIcon('trash'), choose: remove });
  const placeHolder = listed.length > 0 ? 'Which entry do you want to edit?' : 'The shared memory is empty.';
  await (await vscode.window.showQuickPick(items, { placeHolder, matchOnDetail: true }))?.choose();
}
