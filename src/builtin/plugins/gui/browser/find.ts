import os from 'node:os';
import path from 'node:path';
import type { Launch } from '../../../../system/child';
import { findProgram } from '../../../../system/find-program';
import { expandHome } from '../../../../system/paths';
import { variableName } from '../../../../system/variables';

const ON_PATH = [
  'google-chrome',
  'google-chrome-stable',
  'chromium',
  'chromium-browser',
  'microsoft-edge',
  'microsoft-edge-stable',
];

function usualPlaces({ env }: Pick<Launch, 'env'>): string[] {
  if (process.platform === 'darwin') {
    const folders = ['/Applications', path.join(os.homedir(), 'Applications')];
    return ['Google Chrome', 'Microsoft Edge', 'Chromium'].flatMap((name) =>
      folders.map((folder) => path.join(folder, `${name}.app`, 'Contents', 'MacOS', name)),
    );
  }
  if (process.platform !== 'win32') return ['/opt/google/chrome/chrome'];
  const folders = ['PROGRAMFILES', 'PROGRAMFILES(X86)', 'LOCALAPPDATA'].flatMap(
    (name) => env[variableName(env, name)] ?? [],
  );
  const programs = [
    'Google/Chrome/Application/chrome.exe',
    'Microsoft/Edge/Application/msedge.exe',
    'Chromium/Application/chrome.exe',
  ];
  return programs.flatMap((program) => folders.map((folder) => path.join(folder, program)));
}

/** The browser that the user has chosen, or else the first that is installed. */
export async function findBrowser(chosen: string | undefined, where: Pick<Launch, 'cwd' | 'env'>): Promise<string> {
  for (const candidate of chosen ? [expandHome(chosen)] : [...ON_PATH, ...usualPlaces(where)]) {
    const found = await findProgram(candidate, where);
    if (found) return found;
  }
  const missing = chosen ? `The browser "${chosen}" was not found.` : 'No Chrome, Edge or Chromium was found.';
  throw new Error(`${missing} Install one, or give its path in the setting builtin.gui.browser.`);
}
