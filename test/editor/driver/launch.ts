import type { Page } from 'playwright-core';

/** What either kind of editor is started with. */
export interface Launch {
  /** A scratch folder for whatever else the editor needs on disk. */
  root: string;
  vsix: string;
  /** The options that say where the editor's state and extensions are. */
  profileArgs: string[];
  env: Record<string, string>;
  /** The web build then loads only a few of VS Code's own extensions, in a lighter browser, so that a window opens sooner. */
  isLean?: boolean;
}

/** A running editor, the desktop's or the web's. It shows one window at a time, which remembers none before it. */
export interface Build {
  /** `env` is laid over the editor's own, for the extensions of this window. */
  open(workspace: string | undefined, env: Record<string, string>): Promise<EditorWindow>;
  /** Ends whatever is left of the editor. */
  stop(): Promise<void>;
}

export interface EditorWindow {
  page: Page;
  /** Makes the next reload wait until extensions are deactivated, where the editor does not see to that itself. */
  beforeReload?(): Promise<void>;
  /** Closes the window as a person would, so that extensions are deactivated. Does nothing if it is closed. */
  close(): Promise<void>;
}

export const WINDOW_SIZE = { width: 1400, height: 900 };

export function required(variable: string): string {
  const value = process.env[variable];
  if (!value) throw new Error(`${variable} is not set. Run editor tests through "npm test", which sets it.`);
  return value;
}
