import { CTRL_C, ENTER, keysIn, PASTE_END, PASTE_START } from './keys';
import type { View } from './screen';

const CTRL_U = '\x15';
const ESCAPE = '\x1b';
const BACKSPACES = ['\x7f', '\b'];

/** What the user has typed since they last submitted or cleared a line. */
export interface Draft {
  /** The screen before its first key. */
  origin: View;
  text: string;
  /** History, completion, a paste or a moved cursor was involved, so `text` is not what the line holds. */
  edited: boolean;
  pasting: boolean;
}

export function afterInput(draft: Draft | undefined, input: string, view: View): Draft | undefined {
  return keysIn(input).reduce(
    (now, key) => afterKey(now ?? { origin: view, text: '', edited: false, pasting: false }, key),
    draft,
  );
}

function afterKey(draft: Draft, key: string): Draft | undefined {
  const { text, edited, pasting } = draft;
  if (key === PASTE_START || key === PASTE_END) return { ...draft, edited: true, pasting: key === PASTE_START };
  if (pasting || key === ESCAPE) return draft;
  // A backslash before Enter continues the line, in shells and assistants alike.
  if (key === ENTER && text.endsWith('\\')) return { ...draft, text: '', edited: true };
  if (key === ENTER || key === CTRL_C || (key === CTRL_U && !edited)) return undefined;
  if (BACKSPACES.includes(key)) return { ...draft, text: text.replace(/.$/u, '') };
  return /\p{Cc}/u.test(key) ? { ...draft, edited: true } : { ...draft, text: text + key };
}

/**
 * Whether the draft still stands in the program's input, judged on a screen that has caught up with the keys. A key
 * that the program took for a command, such as the number of a menu's choice, leaves none.
 */
export function isOpen({ origin, text, edited }: Draft, { lines, cursor }: View): boolean {
  const unchanged = lines.join('\n') === origin.lines.join('\n');
  if (edited) return !unchanged && !(cursor.column > 0 && isBackAt(origin, { lines, cursor }));
  if (text === '') return false;
  // A password is not echoed, or is masked.
  if (unchanged || (cursor.row === origin.cursor.row && cursor.column > origin.cursor.column)) return true;
  // Only its end is looked for, since its first keys may have been commands.
  const tail = text.replace(/\s/g, '').slice(-3);
  const last = tail.slice(-1);
  if (last === '') return false;
  if (cursor.textBefore.trimEnd().endsWith(last)) return true;
  const fresh = lines.filter((line) => !origin.lines.includes(line)).map((line) => line.replace(/[\s│┃]/g, ''));
  return fresh.some((line) => line.endsWith(last) || (tail.length > 2 && line.includes(tail)));
}

/** The prompt is bare again, though other rows have changed. */
function isBackAt(origin: View, { lines, cursor }: View): boolean {
  const prompt = cursor.textBefore;
  return prompt === origin.cursor.textBefore && lines.at(-1) === prompt.trimEnd();
}
