import fs from 'node:fs';
import path from 'node:path';
import { scratchDir } from '../../support/scratch';
import { startCodeServer } from './code-server';
import { startDesktop } from './desktop';
import { required, type EditorWindow, type Launch } from './launch';

export interface ApplicationOptions extends Pick<Launch, 'isLean'> {
  /** Laid over a scratch HOME and this process's PATH, LANG and SHELL. The editor gets nothing else. */
  env?: Record<string, string>;
  /** Folders of further extensions to install. */
  extensions?: string[];
}

export interface WindowOptions {
  /** A folder or a `.code-workspace` file. Without it the window is empty. */
  workspace?: string;
  /** Laid over the editor's environment, for the extensions of this window. */
  env?: Record<string, string>;
  /** User settings. */
  settings?: Record<string, unknown>;
}

export interface Application {
  open(options: WindowOptions): Promise<EditorWindow>;
  stop(): Promise<void>;
}

const QUIET_SETTINGS = {
  'chat.disableAIFeatures': true,
  'extensions.autoCheckUpdates': false,
  'extensions.ignoreRecommendations': true,
  'git.openRepositoryInParentFolders': 'never',
  // Its notification about a port that an agent opens would cover the chat's buttons.
  'remote.autoForwardPorts': false,
  'security.workspace.trust.enabled': false,
  'telemetry.telemetryLevel': 'off',
  'workbench.colorTheme': 'Dark Modern',
  // VS Code gives a page the keyboard a moment after showing it, which would close a list that a test has just opened.
  'workbench.quickOpen.closeOnFocusLost': false,
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.startupEditor': 'none',
  // With no graphics card, every frame of a spinner or a cursor is drawn by the processor.
  'editor.cursorBlinking': 'solid',
  'workbench.reduceMotion': 'on',
  // A click that is tried again scrolls its line to the top, where a sticky line would cover it.
  'editor.stickyScroll.enabled': false,
  // The web build would save by itself, unlike the desktop.
  'files.autoSave': 'off',
  // These keep terminal text, dialogs and menus in the DOM, where a test can reach them.
  'terminal.integrated.gpuAcceleration': 'off',
  'window.dialogStyle': 'custom',
  'window.menuStyle': 'custom',
};

/** Starts a real VS Code with the packaged extension installed, and no window yet. */
export async function startApplication(options: ApplicationOptions): Promise<Application> {
  const root = scratchDir();
  const [home, data, extensions] = ['home', 'data', 'extensions'].map((name) => path.join(root, name));
  fs.mkdirSync(home);
  fs.mkdirSync(path.join(data, 'User'), { recursive: true });
  // An extensions folder that has no index yet is scanned, and whatever is in it counts as installed.
  for (const folder of options.extensions ?? []) {
    fs.cpSync(folder, path.join(extensions, path.basename(folder)), { recursive: true });
  }

  const launch: Launch = {
    root,
    vsix: path.resolve(required('CADRE_TEST_VSIX')),
    profileArgs: ['--user-data-dir', data, '--extensions-dir', extensions],
    env: { HOME: home, PATH: required('PATH'), LANG: 'C.UTF-8', SHELL: '/bin/bash', ...options.env },
    isLean: options.isLean,
  };
  const desktop = process.env.CADRE_TEST_VSCODE;
  const build = desktop
    ? startDesktop(desktop, launch)
    : await startCodeServer(required('CADRE_TEST_CODE_SERVER'), launch);
  return {
    open({ workspace, env = {}, settings }) {
      fs.writeFileSync(path.join(data, 'User', 'settings.json'), JSON.stringify({ ...QUIET_SETTINGS, ...settings }));
      return build.open(workspace && path.resolve(workspace), env);
    },
    stop: build.stop,
  };
}
