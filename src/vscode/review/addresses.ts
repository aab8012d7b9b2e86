import * as vscode from 'vscode';
import { textsIn } from '../documents/addresses';
import type { Folders } from '../folders';

export const SCHEME = 'cadre-change';

/**
 * `evidence` is not a file. It is a goal's summary, or the reason why a change did not land. With no id, it is the
 * reason why the base fails.
 */
const SIDES = ['old', 'new', 'evidence'] as const;

/** What a review is of. */
export interface Subject {
  folder: string;
  kind: 'goal' | 'change';
  id: string;
}

/** One side of one file. Without a `blob` it names no revision, so an open editor and its comments follow the author's fixes. */
export interface FileAddress extends Subject {
  side: (typeof SIDES)[number];
  path: string;
  /** Fixes the document to this version of the file. */
  blob?: string;
}

export function uriOf({ folder, kind, id, side, path, blob }: FileAddress): vscode.Uri {
  return vscode.Uri.from({
    scheme: SCHEME,
    path: `/${path}`,
    query: JSON.stringify({ folder, [kind]: id, side, blob }),
  });
}

export function addressOf(uri: vscode.Uri): FileAddress | undefined {
  if (uri.scheme !== SCHEME) return undefined;
  const { folder, goal, change: id = goal, side: named, blob } = textsIn(uri);
  const side = SIDES.find((each) => each === named);
  if (!folder || id === undefined || !side) return undefined;
  return { folder, kind: goal === undefined ? 'change' : 'goal', id, side, path: uri.path.slice(1), blob };
}

/** The address of a document that follows a file of a goal or a change. */
export function liveAddressOf(uri: vscode.Uri): (FileAddress & { side: 'old' | 'new' }) | undefined {
  const address = addressOf(uri);
  return address && address.side !== 'evidence' && !address.blob ? { ...address, side: address.side } : undefined;
}

/** The title of the multi-file diff editor, by which its tab is known again: the API tells nothing else about such a tab. */
export function reviewTitle({ id }: Subject, part?: string): string {
  return `Review ${id}${part === undefined ? '' : ` · ${part}`}`;
}

/** What a tab shows. `isWhole`: it is the multi-file diff of all of that. */
export function subjectIn(folders: Folders, tab?: vscode.Tab): (Subject & { isWhole: boolean }) | undefined {
  if (tab?.input instanceof vscode.TabInputTextDiff) {
    const address = addressOf(tab.input.modified);
    return address && { folder: address.folder, kind: address.kind, id: address.id, isWhole: false };
  }
  const [, id, part] = /^Review ([a-z0-9-]+)( ·)?/.exec(tab?.label ?? '') ?? [];
  if (id === undefined) return undefined;
  for (const { uri, overview } of folders.all) {
    const { goals = [], changes = [] } = overview ?? {};
    const isGoal = goals.some((goal) => goal.id === id) || changes.some(({ goal }) => goal === id);
    if (isGoal || changes.some((change) => change.id === id))
      return { folder: uri.toString(), kind: isGoal ? 'goal' : 'change', id, isWhole: part === undefined };
  }
  return undefined;
}

export function subjectInActiveTab(folders: Folders): ReturnType<typeof subjectIn> {
  return subjectIn(folders, vscode.window.tabGroups.activeTabGroup.activeTab);
}
