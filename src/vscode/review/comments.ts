import * as vscode from 'vscode';
import type { Review, ReviewComment } from '../../changes/view';
import { Disposables, type Disposable } from '../../system/disposable';
import type { Folders } from '../folders';
import { liveAddressOf, uriOf, type Subject } from './addresses';
import { changesIn, isPast, type Details } from './details';

/** A comment is the argument of its own commands, so it says whose it is. */
export interface Remark extends vscode.Comment {
  folder: string;
  change: string;
  id: string;
}

interface Placed {
  uri: vscode.Uri;
  folder: string;
  change: string;
  comment: ReviewComment;
  /** Set if a reviewer wrote the comment as part of this review, and not the user. */
  review?: Review;
}

/** Shows the comments that wait to be sent, and a reviewer's. The controller keeps them, so they outlast a reload and show in every window. */
export function registerComments(folders: Folders, details: Details, onError: (error: unknown) => void): Disposable {
  const owned = new Disposables();
  const controller = owned.add(vscode.comments.createCommentController('cadre.review', 'Cadre'));
  controller.options = { prompt: 'Comment for the author…', placeHolder: 'What should its author change?' };
  controller.commentingRangeProvider = {
    provideCommentingRanges({ uri, lineCount }) {
      const address = liveAddressOf(uri);
      const folder = folders.get(address?.folder ?? '');
      const isOpen =
        address &&
        folder &&
        changesIn(folder, address).some(({ status }) => status !== 'landed' && status !== 'discarded');
      return isOpen ? [new vscode.Range(0, 0, lineCount - 1, 0)] : [];
    },
  };
  /** By the comment, its document and its lines. */
  const threads = new Map<string, vscode.CommentThread>();
  let round = 0;

  function draw({
    uri,
    folder,
    change,
    review,
    comment: { id, startLine, endLine, text },
  }: Placed): vscode.CommentThread {
    const remark: Remark = {
      ...{ folder, change, id },
      body: text,
      author: { name: review?.reviewer ?? 'You' },
      label: !review ? 'Not sent yet' : review.verdict === 'approved' ? 'A remark' : 'Asks for a change',
      contextValue: review ? undefined : 'draft',
      mode: vscode.CommentMode.Preview,
    };
    const thread = controller.createCommentThread(uri, new vscode.Range(startLine - 1, 0, endLine - 1, 0), [remark]);
    const collapsibleState = vscode.CommentThreadCollapsibleState.Expanded;
    const kind = review ? { label: 'From the reviewer' } : { label: 'For the author', contextValue: 'draft' };
    return Object.assign(thread, { ...kind, canReply: false, collapsibleState });
  }

  /** A comment shows in the open reviews of its change and of its goal, and with neither in that of its change. */
  async function places(): Promise<Placed[]> {
    const open = new Set(vscode.workspace.textDocuments.map(({ uri }) => liveAddressOf(uri)?.id));
    const all: Placed[] = [];
    for (const owner of folders.all) {
      const folder = owner.uri.toString();
      for (const view of owner.overview?.changes ?? []) {
        const { id: change, goal, comments, review } = view;
        // Drawing a comment opens the Comments panel, which a reviewer's must not do by itself.
        const remarks = !isPast(view) && (open.has(change) || open.has(goal ?? change)) ? (review?.comments ?? []) : [];
        if (comments.length + remarks.length === 0) continue;
        const subjects: Subject[] = goal !== undefined && open.has(goal) ? [{ folder, kind: 'goal', id: goal }] : [];
        if (subjects.length === 0 || open.has(change)) subjects.push({ folder, kind: 'change', id: change });
        for (const subject of subjects) {
          const look = await details.of(owner, subject).look;
          for (const comment of [...look.comments, ...look.remarks]) {
            const uri = uriOf({ ...subject, side: comment.side, path: comment.path });
            if (comments.some(({ id }) => id === comment.id)) all.push({ uri, folder, change, comment });
            if (remarks.some(({ id }) => id === comment.id)) all.push({ uri, folder, change, comment, review });
          }
        }
      }
    }
    return all;
  }

  function erase(key: string): void {
    threads.get(key)?.dispose();
    threads.delete(key);
  }

  function follow(): void {
    const own = ++round;
    places().then((all) => {
      if (own !== round) return;
      const stale = new Set(threads.keys());
      for (const place of all) {
        const key = [place.comment.id, place.uri.toString(), place.comment.startLine, place.comment.endLine].join();
        if (!stale.delete(key)) threads.set(key, draw(place));
      }
      stale.forEach(erase);
    }, onError);
  }
  owned.add(details.onChange.on(follow));
  owned.add(vscode.workspace.onDidOpenTextDocument(({ uri }) => liveAddressOf(uri) && follow()));
  owned.add(
    vscode.workspace.onDidChangeTextDocument(({ document: { uri, isDirty }, contentChanges }) => {
      if (isDirty || contentChanges.length === 0 || !liveAddressOf(uri)) return;
      // The editor moves a thread as it reloads its document, though that thread may be in its new place already.
      for (const [key, thread] of threads) if (thread.uri.toString() === uri.toString()) erase(key);
      follow();
    }),
  );
  owned.add(folders.onDidChange(follow));
  owned.add(folders.onDidUpdate(follow));
  return owned;
}
