import path from 'node:path';
import * as vscode from 'vscode';
import { rankPaths, searchGlob } from './file-matching';

const SEARCH_LIMIT = 2000;
const SUGGESTIONS = 12;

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
