import type { FileDiff } from '../../permissions/action';

/**
 * Both sides of a diff. A fragment is put back into the file as it is now, where there is only one place for it, so
 * that the diff editor shows true line numbers and the code around it.
 */
export function wholeFile(diff: FileDiff, current: string, applied: boolean): { before: string; after: string } {
  const { oldText = '', newText } = diff;
  const present = applied ? newText : oldText;
  const at = current.indexOf(present);
  const placed = diff.oldText !== undefined && present !== '' && at >= 0 && at === current.lastIndexOf(present);
  if (!placed) return { before: oldText, after: newText };
  const [head, tail] = [current.slice(0, at), current.slice(at + present.length)];
  return { before: head + oldText + tail, after: head + newText + tail };
}
