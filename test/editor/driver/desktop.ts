import fs from 'node:fs';
import path from 'node:path';
import { resolveCliPathFromVSCodeExecutablePath } from '@vscode/test-electron';
import spawn from 'cross-spawn';
import { _electron } from 'playwright-core';
import { WINDOW_SIZE, type Build, type EditorWindow, type Launch } from './launch';

/** What a desktop program needs in order to find its display. */
const DISPLAY_VARIABLES = ['DISPLAY', 'XAUTHORITY', 'WAYLAND_DISPLAY', 'XDG_RUNTIME_DIR', 'SystemRoot'];

/** Desktop VS Code ends with its last window, so each window is a program of its own. */
export function startDesktop(executable: string, launch: Launch): Build {
  const cli = resolveCliPathFromVSCodeExecutablePath(executable);
  const args = [...launch.profileArgs, '--no-sandbox', '--install-extension', launch.vsix];
  const { status, error, stderr } = spawn.sync(cli, args, { env: withDisplay(launch.env), encoding: 'utf8' });
  if (status !== 0) throw new Error(`VS Code could not install ${launch.vsix}: ${error?.message ?? stderr}`);

  let window: EditorWindow | undefined;
  return {
    async open(workspace, env) {
      window = await openWindow(executable, { ...launch, env: { ...launch.env, ...env } }, workspace);
      return window;
    },
    stop: async () => window?.close(),
  };
}

async function openWindow(executable: string, launch: Launch, workspace?: string): Promise<EditorWindow> {
  // It holds which folders are trusted, which steps of a walkthrough are done, and the layout.
  fs.rmSync(path.join(launch.root, 'data', 'User', 'globalStorage'), { recursive: true, force: true });
  const app = await _electron.launch({
    executablePath: executable,
    args: [
      ...launch.profileArgs,
      '--no-sandbox',
      '--disable-updates',
      '--skip-release-notes',
      '--use-inmemory-secretstorage',
      workspace ?? '--new-window',
    ],
    env: withDisplay(launch.env),
  });
  const page = await app.firstWindow();
  await page.setViewportSize(WINDOW_SIZE);
  let closing: Promise<void> | undefined;
  return { page, close: () => (closing ??= app.close()) };
}

function withDisplay(base: Record<string, string>): Record<string, string> {
  const env = { ...base };
  for (const name of DISPLAY_VARIABLES) {
    const value = process.env[name];
    if (value) env[name] ??= value;
  }
  return env;
}
