import * as vscode from 'vscode';
import { addressIn } from '../documents/addresses';
import type { Folder } from '../folder';
import { PLAN_SCHEME } from './schemes';

export const TEAM_DOCUMENTS: vscode.DocumentSelector = [
  { scheme: 'file', pattern: '**/.cadre/teams/*.{yaml,yml,json}' },
  { scheme: PLAN_SCHEME },
];

export function isTeamDocument(document: vscode.TextDocument): boolean {
  return vscode.languages.match(TEAM_DOCUMENTS, document) > 0;
}

/** The workspace folder that a team file or a plan belongs to. */
export function folderUriOf(document: vscode.Uri): string | undefined {
  if (document.scheme === PLAN_SCHEME) return addressIn(document).folder;
  return vscode.workspace.getWorkspaceFolder(document)?.uri.toString();
}

export function teamsDirOf(folder: Folder): vscode.Uri {
  return vscode.Uri.joinPath(folder.uri, '.cadre', 'teams');
}

/** Read from disk and not searched for, since `.cadre` is often excluded from search. */
export async function teamFilesOf(folder: Folder): Promise<string[]> {
  try {
    const entries = await vscode.workspace.fs.readDirectory(teamsDirOf(folder));
    return entries
      .flatMap(([name, type]) => (type & vscode.FileType.File && /\.(ya?ml|json)$/.test(name) ? name : []))
      .sort();
  } catch (error) {
    if (error instanceof vscode.FileSystemError && error.code === 'FileNotFound') return [];
    throw error;
  }
}
