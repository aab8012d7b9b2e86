import * as vscode from 'vscode';
import { isRecord, parseJson } from '../../system/json';
import type { Folder } from '../folder';
import type { Folders } from '../folders';

/** `key` names a memory entry or a task. Memory without a `run` is the EA's. */
export interface DocumentAddress {
  folder: string;
  run?: string;
  key?: string;
}

/** The address is all in the query, so a tab that a reload restores can still be read. `title` only names the tab. */
export function documentUri(scheme: string, title: string, { folder, run, key }: DocumentAddress): vscode.Uri {
  const path = `/${title.replace(/[\\/\p{Cc}]/gu, '∕')}`;
  return vscode.Uri.from({ scheme, path, query: JSON.stringify({ folder, run, key }) });
}

/** The strings of a query that is a JSON object. A schema would load zod at activation. */
export function textsIn({ query }: vscode.Uri): Partial<Record<string, string>> {
  const parsed = parseJson(query);
  const entries = Object.entries(isRecord(parsed) ? parsed : {});
  return Object.fromEntries(entries.filter((entry): entry is [string, string] => typeof entry[1] === 'string'));
}

export function addressIn(uri: vscode.Uri): DocumentAddress {
  const { folder, run, key } = textsIn(uri);
  if (folder === undefined) throw vscode.FileSystemError.FileNotFound(uri);
  return { folder, run, key };
}

export function folderAt(folders: Folders, uri: string): Folder {
  const folder = folders.get(uri);
  if (!folder) throw new Error('This belongs to a folder that is not open in this window, or is not trusted yet.');
  return folder;
}
