import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { endCommands } from '../../support/cli';
import { scratchDir } from '../../support/scratch';
import type { Workspace } from '../../support/workspace';
import { startApplication, type Application, type WindowOptions } from './application';
import { folderHeld, openEditor, type Editor } from './editor';

const EXTENSIONS = ['../builtin-model-extension', '../chat-tools-extension', '../github-account-extension'];
/** Other tests run beside these, so a step can take many times as long as it does alone. */
const STEP_TIMEOUT_MS = 60_000;
const FOLDERS_MS = 15_000;

let application: Promise<Application> | undefined;
let editor: Editor | undefined;

/** Declares tests that each open a window of their own, in the one editor that all journeys of this process share. */
export function journeys(title: string, declare: () => void): void {
  describe(title, function () {
    this.timeout(300_000);
    afterEach(async function () {
      try {
        if (this.currentTest.state === 'failed' && editor?.page.isClosed() === false)
          await editor.screenshot(`failed-${this.currentTest.title.replace(/\W+/g, '-').slice(0, 60)}`);
        await closeWindow();
      } finally {
        await endCommands();
      }
    });
    declare();
  });
}

/** Opens a new window with a new HOME, in place of the one that is open. */
export async function openWindow({ env, ...options }: WindowOptions): Promise<Editor> {
  await closeWindow();
  const extensions = EXTENSIONS.map((folder) => path.join(__dirname, folder));
  application ??= startApplication({ isLean: true, extensions });
  editor = await openEditor(await application, { ...options, env: { HOME: scratchDir(), ...env } });
  editor.page.setDefaultTimeout(STEP_TIMEOUT_MS);
  return editor;
}

/** Opens a window on a scripted workspace, and waits until a controller holds its folder. */
export async function openFolder(
  { folder, home }: Workspace,
  { env, ...options }: WindowOptions = {},
): Promise<Editor> {
  const opened = await openWindow({ workspace: folder, env: { CADRE_HOME: home, ...env }, ...options });
  const held = folderHeld({ folder, home }).then(() => true);
  // The web build now and then starts without the folders of a `.code-workspace` file, and stays so.
  const noFolders = opened.page.getByText('You have not yet added a folder');
  while (!(await Promise.race([held, sleep(FOLDERS_MS)]))) if (await noFolders.isVisible()) await opened.reload();
  return opened;
}

async function closeWindow(): Promise<void> {
  const open = editor;
  editor = undefined;
  try {
    await open?.closeWindow();
  } catch (error) {
    // What is left of the window would fail every later journey.
    await stopApplication();
    throw error;
  }
}

async function stopApplication(): Promise<void> {
  const running = application;
  application = undefined;
  await (await running)?.stop();
}

// This module is loaded outside any `describe`, so the hook runs after the last test of the process.
after(stopApplication);
