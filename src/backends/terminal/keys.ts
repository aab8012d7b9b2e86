/* eslint-disable no-control-regex -- Terminals speak in control characters. */

export const ENTER = '\r';
export const CTRL_C = '\x03';
export const PASTE_START = '\x1b[200~';
export const PASTE_END = '\x1b[201~';

/** Cursor position, status, attributes, modes, window size and keyboard flags; then replies that are strings. */
const ANSWER = /\x1b\[(?:[?>]?[\d;]*(?:[Rnct]|\$y)|\?\d+u)|\x1b[P\]][^\x07\x1b]+(?:\x07|\x1b\\)/g;
const KEY = /\x1b\[M[^]{3}|\x1b\[[0-?]*[ -/]*[@-~]|\x1bO.|\x1b[^\x1b]|[^]/gu;
/** A key in the kitty keyboard protocol: its code point and modifiers. */
const KITTY_KEY = /^\x1b\[(\d+)[\d:]*(?:;(\d+))?[\d:;]*u$/;
const FOCUS_OR_MOUSE = /^\x1b\[(?:[IO]$|[M<])/;

/** Text as a terminal pastes it, with nothing in it that could act as a key or end the paste. */
export function pasted(text: string, bracketed: boolean): string {
  const plain = text
    .replace(/\r\n?/g, '\n')
    .replace(/[^\P{Cc}\n\t]/gu, '')
    .replace(/\n+$/, (ends) => (bracketed ? '' : ends.slice(1)))
    .replaceAll('\n', ENTER);
  // Outside brackets a tab asks for completion.
  return bracketed ? PASTE_START + plain + PASTE_END : plain.replaceAll('\t', '    ');
}

/** A window's terminal answers the program's queries too, and again whenever it replays the scrollback. */
export function withoutAnswers(input: string): string {
  return input.replace(ANSWER, '');
}

/** The keys that a person pressed, one by one, each in its classic encoding where it has one. */
export function keysIn(input: string): string[] {
  return (input.match(KEY) ?? []).filter((key) => !FOCUS_OR_MOUSE.test(key)).map(classic);
}

function classic(key: string): string {
  const [, code, modifiers = '1'] = KITTY_KEY.exec(key) ?? [];
  if (code === undefined || Number(code) > 127) return key;
  if (modifiers === '1') return String.fromCharCode(Number(code));
  return modifiers === '5' && Number(code) >= 97 ? String.fromCharCode(Number(code) & 31) : key;
}
