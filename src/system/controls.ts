/** Control characters other than the line break and the tab, and those that reorder text. */
const CONTROLS = /(?![\n\t])[\p{Cc}\u202A-\u202E\u2066-\u2069]/gu;

/** Spells them out as `\u001b`, so that none acts on a terminal and none hides what follows. JSON stays the same JSON. */
export function escapeControls(text: string): string {
  return text.replace(CONTROLS, (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

export function replaceControls(text: string): string {
  return text.replace(CONTROLS, (control) => (control === '\r' ? '' : '\uFFFD'));
}
