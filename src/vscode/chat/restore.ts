import * as vscode from 'vscode';
import type { Client } from '../../controller/client';
import { count } from '../wording';

const NAMED = 12;

/** Says which files a restore would change, since some may hold the user's own later edits, and does it if they agree. */
export async function restore(client: Client, name: string, entry: number): Promise<void> {
  const { files } = await client.call('restore_snapshot', { name, entry, dry_run: true });
  if (files.length === 0) {
    void vscode.window.showInformationMessage('The files already match that snapshot. Work that has landed stays.');
    return;
  }
  const names = [...files.slice(0, NAMED), ...(files.length > NAMED ? [`and ${files.length - NAMED} more`] : [])];
  const detail = `${names.join('\n')}\n\nEvery later change to them is taken back, your own too. You can undo this in the chat.`;
  const question = `Restore ${count(files.length, 'file')}?`;
  if (await vscode.window.showWarningMessage(question, { modal: true, detail }, 'Restore'))
    await client.call('restore_snapshot', { name, entry });
}
