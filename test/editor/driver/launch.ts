import type { Page } from 'playwright-core';

/** What either kind of editor is started with. */
export interface Launch {
  /** A folder or a `.code-workspace` file. Without it the window is empty. */
  workspace?: string;
  vsix: string;
  /** The options that keep the editor's state and extensions in a scratch folder. */
  profileArgs: string[];
  env: Record<string, string>;
}

export interface EditorWindow {
  page: Page;
  /** Makes the next reload wait until extensions are deactivated, where the editor does not see to that itself. */
  beforeReload?(): Promise<void>;
  /** Closes the window as a person would, so that extensions are deactivated. */
  close(): Promise<void>;
  /** Ends whatever is left of the editor. */
  stop(): Promise<void>;
}

export const WINDOW_SIZE = { width: 1400, height: 900 };

export function required(variable: string): string {
  const value = process.env[variable];
  if (!value) throw new Error(`${variable} is not set. Run editor tests through "npm test", which sets it.`);
  return value;
}
