import { didYouMean } from '../../../system/suggest';

/** By the DOM's name: the X11 keysym, the name in the sandbox, and further names that models use. */
const KEYS: Record<string, [x11: string, sandbox: string, ...others: string[]]> = {
  Control: ['Control_L', 'ctrl'],
  Shift: ['Shift_L', 'shift'],
  Alt: ['Alt_L', 'alt', 'option'],
  Meta: ['Super_L', 'win', 'super', 'cmd', 'command', 'windows'],
  Enter: ['Return', 'enter'],
  Tab: ['Tab', 'tab'],
  Escape: ['Escape', 'esc'],
  Backspace: ['BackSpace', 'backspace'],
  Delete: ['Delete', 'delete', 'del'],
  Insert: ['Insert', 'insert'],
  Space: ['space', 'space', 'spacebar'],
  Home: ['Home', 'home'],
  End: ['End', 'end'],
  PageUp: ['Prior', 'pageup', 'pgup'],
  PageDown: ['Next', 'pagedown', 'pgdn'],
  ArrowUp: ['Up', 'up'],
  ArrowDown: ['Down', 'down'],
  ArrowLeft: ['Left', 'left'],
  ArrowRight: ['Right', 'right'],
  CapsLock: ['Caps_Lock', 'capslock'],
  ContextMenu: ['Menu', 'apps'],
  PrintScreen: ['Print', 'printscreen'],
  ...Object.fromEntries(Array.from({ length: 12 }, (_, n) => [`F${n + 1}`, [`F${n + 1}`, `f${n + 1}`]])),
};

const SIGNS = {
  plus: '+',
  minus: '-',
  equal: '=',
  comma: ',',
  period: '.',
  slash: '/',
  backslash: '\\',
  semicolon: ';',
};

const folded = (name: string): string => name.toLowerCase().replace(/[_-]/g, '');
const NAMES = new Map([
  ...Object.entries(KEYS).flatMap(([key, names]) => [key, ...names].map((name) => [folded(name), key] as const)),
  ...Object.entries(SIGNS),
]);

/** A key as the DOM names it, or its one character. */
export function keyNamed(written: string): string {
  const name = written === ' ' ? 'space' : written.trim();
  if (/^[!-~]$/.test(name)) return name.toLowerCase();
  const key = NAMES.get(folded(name));
  if (key) return key;
  throw new Error(`There is no key "${written}".${didYouMean(name, NAMES.keys()) || ' To write text, type it.'}`);
}

/** `ctrl s`, `Ctrl+S` or `ctrl++`. */
export function chordOf(written: string): string[] {
  const joined = written.trim().replace(/\b(page|arrow) (up|down|left|right)\b/gi, '$1$2');
  const keys = joined
    .replace(/(^|[+\s])\+$/, '$1plus')
    .split(/[\s+]+/)
    .filter(Boolean);
  if (keys.length === 0) throw new Error('Name a key, such as "enter" or "ctrl s".');
  return keys.map(keyNamed);
}

/** By number, since xdotool reads "+" and the like as its own syntax. */
export function keysymOf(key: string): string {
  const code = key.codePointAt(0) ?? 0;
  return KEYS[key]?.[0] ?? `0x${(code < 0x100 ? code : code + 0x1000000).toString(16)}`;
}

export function sandboxKeyOf(key: string): string {
  return KEYS[key]?.[1] ?? key;
}
