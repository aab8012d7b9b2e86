// The words live with the pages, which may import no code from src/, so that both say the same.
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
