// The wording is kept in webview-ui, which may not import code from src/, so that the pages and the editor say the
// same.
export * from '../../webview-ui/shared/wording/agents';
export * from '../../webview-ui/shared/wording/changes';
export * from '../../webview-ui/shared/wording/figures';
export * from '../../webview-ui/shared/wording/goals';
export * from '../../webview-ui/shared/wording/runs';
export * from '../../webview-ui/shared/wording/overview';

/** Labels draw `$(name)` as an icon, and notifications draw `[text](command:…)` as a link. Agent text may do neither. */
export function inert(text: string): string {
  return text.replace(/\$\(/g, '$\u200B(').replace(/\]\(/g, ']\u200B(');
}
