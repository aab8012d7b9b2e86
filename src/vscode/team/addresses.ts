import * as vscode from 'vscode';
import { z } from 'zod';
import { parseJson } from '../../system/json';
import type { Folder, Folders } from '../folders';

export const PLAN_SCHEME = 'cadre-plan';
export const MEMORY_SCHEME = 'cadre-memory';
export const OUTPUT_SCHEME = 'cadre-output';

/** `key` names a memory entry or a task. Memory without a `run` is the EA's. */
const documentAddress = z.object({ folder: z.string(), run: z.string().optional(), key: z.string().optional() });
export type DocumentAddress = z.infer<typeof documentAddress>;

/** The address is all in the query, so a tab that a reload restores can still be read. `title` only names the tab. */
export function documentUri(scheme: string, title: string, { folder, run, key }: DocumentAddress): vscode.Uri {
  const path = `/${title.replace(/[\\/\p{Cc}]/gu, '∕')}`;
  return vscode.Uri.from({ scheme, path, query: JSON.stringify({ folder, run, key }) });
}

export function addressIn(uri: vscode.Uri): DocumentAddress {
  const address = documentAddress.safeParse(parseJson(uri.query)).data;
  if (!address) throw vscode.FileSystemError.FileNotFound(uri);
  return address;
}

export function folderAt(folders: Folders, uri: string): Folder {
  const folder = folders.get(uri);
  if (!folder) throw new Error('This belongs to a folder that is not open in this window, or is not trusted yet.');
  return folder;
}
