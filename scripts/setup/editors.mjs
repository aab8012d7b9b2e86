import path from 'node:path';
import { codeServer } from './conda.mjs';
import { CACHE, firstInstalled, SetupError } from './programs.mjs';

/** The release that code-server is built from, so that the tests meet one workbench in both. */
const DESKTOP_VERSION = '1.114.0';

export const BROWSERS = [
  'chromium',
  'chromium-browser',
  'google-chrome',
  'google-chrome-stable',
  '/Applications/Chromium.app/Contents/MacOS/Chromium',
  '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
];

export function hasDisplay() {
  return process.platform !== 'linux' || Boolean(process.env.DISPLAY || process.env.WAYLAND_DISPLAY);
}

/** The executable of a desktop VS Code, downloaded on first use. */
export async function downloadDesktop() {
  if (!hasDisplay()) throw new SetupError('There is no display.');
  const { downloadAndUnzipVSCode } = await import('@vscode/test-electron');
  try {
    return await downloadAndUnzipVSCode({ version: DESKTOP_VERSION, cachePath: path.join(CACHE, 'vscode') });
  } catch (error) {
    throw new SetupError(`It could not be downloaded: ${error.message}`, { cause: error });
  }
}

/** Whether `editorForTests` is sure to fetch code-server. */
export function expectsCodeServer() {
  return !hasDisplay() && !process.env.CADRE_TEST_VSCODE && !process.env.CADRE_TEST_CODE_SERVER;
}

/** The variables that tell the editor suite which VS Code to drive. */
export async function editorForTests() {
  const { CADRE_TEST_VSCODE, CADRE_TEST_CODE_SERVER } = process.env;
  if (CADRE_TEST_VSCODE) return { CADRE_TEST_VSCODE };
  if (CADRE_TEST_CODE_SERVER) return { CADRE_TEST_CODE_SERVER, CADRE_TEST_CHROMIUM: await chromium() };

  const [desktop] = await Promise.allSettled([downloadDesktop()]);
  if (desktop.status === 'fulfilled') return { CADRE_TEST_VSCODE: desktop.value };
  const noDesktop = `Desktop VS Code is not available. ${desktop.reason.message}`;

  const web = await Promise.allSettled([codeServer(), chromium()]);
  const missing = web.filter(({ status }) => status === 'rejected').map(({ reason }) => `  - ${reason.message}`);
  if (missing.length > 0) throw new SetupError([noDesktop, 'To use code-server instead:', ...missing].join('\n'));
  console.log(`${noDesktop} Using code-server in Chromium.`);
  return { CADRE_TEST_CODE_SERVER: web[0].value, CADRE_TEST_CHROMIUM: web[1].value };
}

async function chromium() {
  const found = process.env.CADRE_TEST_CHROMIUM || (await firstInstalled(BROWSERS));
  if (found) return found;
  throw new SetupError(
    'Install Chromium or Chrome (on Debian: apt install chromium), or name one in CADRE_TEST_CHROMIUM.',
  );
}
