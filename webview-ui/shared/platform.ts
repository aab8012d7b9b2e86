export const isMac = navigator.userAgent.includes('Mac');

/** A key with the platform's main modifier, as the editor writes it. */
export function chord(key: string): string {
  return isMac ? `⌘${key}` : `Ctrl+${key}`;
}
