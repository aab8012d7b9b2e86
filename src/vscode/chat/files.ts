import path from 'node:path';
import * as vscode from 'vscode';
import { expandHome, isInside } from '../../system/paths';
import { rankPaths, searchGlob } from './file-search';

const SEARCH_LIMIT = 2000;
const SUGGESTIONS = 12;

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

/** Asked about an agent's text with no click, so it never looks outside the project: a path can name a network share. */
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

export async function findFiles(workdir: string, query: string): Promise<string[]> {
  const root = vscode.Uri.file(workdir);
  const include = new vscode.RelativePattern(root, searchGlob(query));
  const found = await vscode.workspace.findFiles(include, excludedGlob(root), SEARCH_LIMIT);
  const paths = found.map((uri) => path.relative(workdir, uri.fsPath));
  return rankPaths(paths, query)
    .slice(0, SUGGESTIONS)
    .map((file) => path.join(workdir, file));
}

/** `findFiles` never applies `search.exclude`, which is what hides node_modules. Its globs cannot nest braces. */
function excludedGlob(root: vscode.Uri): string {
  const globs = ['files', 'search']
    .flatMap((section) => Object.entries(vscode.workspace.getConfiguration(section, root).get<object>('exclude', {})))
    .filter(([glob, enabled]) => enabled === true && !glob.includes('{'))
    .map(([glob]) => glob);
  return `{${globs.join(',')}}`;
}
