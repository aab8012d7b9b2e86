import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { promisify } from 'node:util';
import { chromium, type Browser } from 'playwright-core';
import { codeOf } from '../../../src/system/errors';
import { descendantsOf } from '../../support/processes';
import { until } from '../../support/until';
import { required, WINDOW_SIZE, type EditorWindow, type Launch } from './launch';

const SERVER_ARGS = [
  '--auth=none',
  '--bind-addr=127.0.0.1:0',
  '--disable-getting-started-override',
  '--disable-proxy',
  '--disable-telemetry',
  '--disable-update-check',
];

/** No name resolves, so the browser reaches nothing but the server. */
const BROWSER_ARGS = ['--disable-gpu', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'];

/** VS Code's web build from a conda prefix, shown in headless Chromium. */
export async function launchCodeServer(prefix: string, launch: Launch): Promise<EditorWindow> {
  const executablePath = required('CADRE_TEST_CHROMIUM');
  // The prefix's own wrapper script breaks on spaces and runs whichever Node is on PATH.
  const node = path.join(prefix, 'bin', 'node');
  const program = [path.join(prefix, 'share/code-server/out/node/entry.js'), ...launch.profileArgs];
  const env = { EXTENSIONS_GALLERY: '{}', ...launch.env };
  await promisify(execFile)(node, [...program, '--install-extension', launch.vsix], { env });

  // Detached: one signal to its group then reaches the extension host and the pty host too.
  const server = spawn(node, [...program, ...SERVER_ARGS], { env, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
  const exited = once(server, 'exit');
  let log = '';
  server.stdout.setEncoding('utf8').on('data', (text: string) => (log += text));
  server.stderr.setEncoding('utf8').on('data', (text: string) => (log += text));
  const killServer = () => killGroup(server.pid);
  process.once('exit', killServer);

  let browser: Browser | undefined;
  async function stop(): Promise<void> {
    await browser?.close();
    process.off('exit', killServer);
    killServer();
    await exited;
  }

  try {
    const origin = await until('code-server to listen', () => {
      if (server.exitCode !== null) throw new Error(`code-server ended with code ${server.exitCode}:\n${log}`);
      return /listening on (http:\/\/[\d.]+:\d+)\//.exec(log)?.[1];
    });
    browser = await chromium.launch({ executablePath, args: BROWSER_ARGS, ignoreDefaultArgs: ['--hide-scrollbars'] });
    const page = await browser.newPage({ viewport: WINDOW_SIZE, permissions: ['clipboard-read', 'clipboard-write'] });
    const { workspace } = launch;
    const parameter = workspace?.endsWith('.code-workspace') ? 'workspace' : 'folder';
    await page.goto(`${origin}/?${workspace ? `${parameter}=${encodeURIComponent(workspace)}` : 'ew=true'}`, {
      timeout: 60_000,
    });
    // VS Code takes leave of the server a moment after a page begins to unload. If the page goes first, as it can on a
    // busy machine, that counts as a dropped connection, and the extension host stays for three hours.
    const hostEnded = () => until('the extension host to end', () => !hasExtensionHost(server.pid));
    const close = async () => {
      await page.evaluate(() => dispatchEvent(new Event('pagehide')));
      await hostEnded();
      await page.close();
    };
    const beforeReload = async () => {
      await page.route(
        ({ pathname }) => pathname === '/',
        (route) => hostEnded().then(() => route.continue()),
        { times: 1 },
      );
    };
    page.on('dialog', (dialog) => void dialog.accept());
    return { page, beforeReload, close, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

function hasExtensionHost(server: number): boolean {
  return descendantsOf(server).some(({ command }) => command.includes('--type=extensionHost'));
}

function killGroup(leader: number | undefined): void {
  try {
    if (leader !== undefined) process.kill(-leader, 'SIGKILL');
  } catch (error) {
    if (codeOf(error) !== 'ESRCH') throw error;
  }
}
