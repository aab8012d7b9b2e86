import { hunksBetween, type ChangedPath, type Hunk } from '../diff';
import type { ReviewComment } from '../events';
import type { Git } from '../git';

/** Where a line of the old side is on the new one. One that was rewritten or removed stays with what took its place. */
function movedLine(line: number, hunks: Pick<Hunk, 'old' | 'new'>[]): number {
  let moved = line;
  for (const { old, new: now } of hunks) {
    if (line < old.start + (old.count === 0 ? 1 : 0)) break;
    if (line < old.start + old.count)
      return Math.max(1, now.start + Math.min(line - old.start, Math.max(0, now.count - 1)));
    moved += now.count - old.count;
  }
  return moved;
}

/** The file that a comment is on. It may have been renamed since. */
export function fileOf<File extends ChangedPath>(
  { path }: Pick<ReviewComment, 'path'>,
  files: File[],
): File | undefined {
  return files.find((file) => file.path === path) ?? files.find(({ from }) => from === path);
}

/** The comments at the lines that they were made on, wherever those are in `files`. */
export async function placed(git: Git, comments: ReviewComment[], files: ChangedPath[]): Promise<ReviewComment[]> {
  const moved: ReviewComment[] = [];
  for (const comment of comments) {
    const { blob, side, startLine, endLine } = comment;
    const file = fileOf(comment, files);
    const now = file?.[side]?.object;
    const hunks = blob === undefined || now === undefined || blob === now ? [] : await hunksBetween(git, blob, now);
    const path = (side === 'old' ? file?.from : undefined) ?? file?.path ?? comment.path;
    moved.push({ ...comment, path, startLine: movedLine(startLine, hunks), endLine: movedLine(endLine, hunks) });
  }
  return moved;
}
