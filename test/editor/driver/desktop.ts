import { resolveCliPathFromVSCodeExecutablePath } from '@vscode/test-electron';
import spawn from 'cross-spawn';
import { _electron } from 'playwright-core';
import { WINDOW_SIZE, type EditorWindow, type Launch } from './launch';

/** What a desktop program needs in order to find its display. */
const DISPLAY_VARIABLES = ['DISPLAY', 'XAUTHORITY', 'WAYLAND_DISPLAY', 'XDG_RUNTIME_DIR', 'SystemRoot'];

export async function launchDesktop(executable: string, launch: Launch): Promise<EditorWindow> {
  const env = { ...launch.env };
  for (const name of DISPLAY_VARIABLES) {
    const value = process.env[name];
    if (value) env[name] ??= value;
  }
  const args = [...launch.profileArgs, '--no-sandbox'];

  const cli = resolveCliPathFromVSCodeExecutablePath(executable);
  const install = spawn.sync(cli, [...args, '--install-extension', launch.vsix], { env, encoding: 'utf8' });
  if (install.status !== 0) {
    throw new Error(`VS Code could not install ${launch.vsix}: ${install.error?.message ?? install.stderr}`);
  }

  const app = await _electron.launch({
    executablePath: executable,
    args: [
      ...args,
      '--disable-updates',
      '--skip-release-notes',
      '--use-inmemory-secretstorage',
      launch.workspace ?? '--new-window',
    ],
    env,
  });
  const page = await app.firstWindow();
  await page.setViewportSize(WINDOW_SIZE);
  let closing: Promise<void> | undefined;
  const close = () => (closing ??= app.close());
  return { page, close, stop: close };
}
