import path from 'node:path';
import * as vscode from 'vscode';
import { expandHome, isInside } from '../../system/paths';

export function fileUri(workdir: string, file: string): vscode.Uri {
  return vscode.Uri.file(path.resolve(workdir, expandHome(file)));
}

async function typeOf(uri: vscode.Uri): Promise<'file' | 'folder' | undefined> {
  try {
    return (await vscode.workspace.fs.stat(uri)).type & vscode.FileType.Directory ? 'folder' : 'file';
  } catch (error) {
    if (error instanceof vscode.FileSystemError) return undefined;
    throw error;
  }
}

/**
 * This runs on an agent's text without a click, so it never looks outside the project, where a path could name a
 * network share.
 */
export async function isFile(workdir: string, file: string, folder: string): Promise<boolean> {
  const uri = fileUri(workdir, file);
  const inProject = [workdir, folder].some((root) => isInside(root, uri.fsPath));
  return inProject && (await typeOf(uri)) === 'file';
}

export async function openFile(
  workdir: string,
  file: string,
  line: number | undefined,
  viewColumn: vscode.ViewColumn,
): Promise<void> {
  const uri = fileUri(workdir, file);
  const type = await typeOf(uri);
  if (!type) throw new Error(`Cannot open ${uri.fsPath}: it does not exist, or cannot be read.`);
  const selection = line ? new vscode.Range(line - 1, 0, line - 1, 0) : undefined;
  if (type === 'folder') await vscode.commands.executeCommand('revealInExplorer', uri);
  else await vscode.commands.executeCommand('vscode.open', uri, { viewColumn, selection });
}
