import * as vscode from 'vscode';
import type { ReviewComment } from '../../changes/view';
import { Disposables, type Disposable } from '../../system/disposable';
import type { Folders } from '../folders';
import { addressOf, uriOf } from './addresses';
import { changeIn, isPast } from './details';

/** A comment is the argument of its own commands, so it says whose it is. */
export interface Remark extends vscode.Comment {
  folder: string;
  change: string;
  id: string;
}

/** Shows the comments that wait to be sent. The controller keeps them, so they outlast a reload and show in every window. */
export function registerComments(folders: Folders): Disposable {
  const owned = new Disposables();
  const controller = owned.add(vscode.comments.createCommentController('cadre.review', 'Cadre'));
  controller.options = { prompt: 'Comment for the author…', placeHolder: 'What should its author change?' };
  controller.commentingRangeProvider = {
    provideCommentingRanges({ uri, lineCount }) {
      const address = addressOf(uri);
      const folder = folders.get(address?.folder ?? '');
      const change = address && folder && address.side !== 'evidence' ? changeIn(folder, address.change) : undefined;
      return change && !isPast(change) ? [new vscode.Range(0, 0, lineCount - 1, 0)] : [];
    },
  };
  const threads = new Map<string, vscode.CommentThread>();

  function draw(folder: string, change: string, { id, path, side, startLine, endLine, text }: ReviewComment): void {
    const remark: Remark = {
      ...{ folder, change, id },
      body: text,
      author: { name: 'You' },
      label: 'Not sent yet',
      mode: vscode.CommentMode.Preview,
    };
    const range = new vscode.Range(startLine - 1, 0, endLine - 1, 0);
    const thread = controller.createCommentThread(uriOf({ folder, change, side, path }), range, [remark]);
    const collapsibleState = vscode.CommentThreadCollapsibleState.Expanded;
    threads.set(
      id,
      Object.assign(thread, { label: 'For the author', canReply: false, contextValue: 'draft', collapsibleState }),
    );
  }

  function follow(): void {
    const stale = new Set(threads.keys());
    for (const { uri, overview } of folders.all) {
      for (const { id, comments } of overview?.changes ?? []) {
        for (const comment of comments) if (!stale.delete(comment.id)) draw(uri.toString(), id, comment);
      }
    }
    for (const id of stale) {
      threads.get(id)?.dispose();
      threads.delete(id);
    }
  }
  owned.add(folders.onDidChange(follow));
  owned.add(folders.onDidUpdate(follow));
  return owned;
}
