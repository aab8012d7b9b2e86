import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { chromium, type BrowserContext, type Page } from 'playwright-core';
import { codeOf } from '../../../src/system/errors';
import { descendantsOf } from '../../support/processes';
import { until } from '../../support/until';
import { required, WINDOW_SIZE, type Build, type EditorWindow, type Launch } from './launch';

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

/** A window that lives for seconds gains less from V8's optimising compilers and early collections than they cost. */
const LEAN_BROWSER_ARGS = ['--js-flags=--max-opt=1 --min-semi-space-size=32 --initial-old-space-size=512'];

const LEAN_BUILT_INS = ['git', 'git-base', 'javascript', 'theme-defaults', 'theme-seti', 'yaml'];

const IS_EXTENSION_HOST = "process.argv.includes('--type=extensionHost')";

/** VS Code's web build from a conda prefix, shown in headless Chromium. */
export async function startCodeServer(prefix: string, launch: Launch): Promise<Build> {
  const executablePath = (launch.isLean && process.env.CADRE_TEST_LEAN_CHROMIUM) || required('CADRE_TEST_CHROMIUM');
  // The prefix's own wrapper script breaks on spaces and runs whichever Node is on PATH.
  const node = path.join(prefix, 'bin', 'node');
  const program = [path.join(prefix, 'share/code-server/out/node/entry.js'), ...launch.profileArgs];
  const env = { EXTENSIONS_GALLERY: '{}', ...launch.env };
  await promisify(execFile)(node, [...program, '--install-extension', launch.vsix], { env });

  // Each window has an extension host of its own, which inherits the server's options for Node and so runs this first.
  const preload = path.join(launch.root, 'window-environment.cjs');
  fs.writeFileSync(preload, '');
  const args = [
    '--require',
    preload,
    ...program,
    ...SERVER_ARGS,
    ...(launch.isLean ? builtInArgs(prefix, launch.root) : []),
  ];
  // Detached: one signal to its group then reaches the extension host and the pty host too.
  const server = spawn(node, args, { env, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
  const exited = once(server, 'exit');
  let log = '';
  server.stdout.setEncoding('utf8').on('data', (text: string) => (log += text));
  server.stderr.setEncoding('utf8').on('data', (text: string) => (log += text));
  const requireAlive = () => {
    const ending = server.exitCode ?? server.signalCode;
    if (ending !== null) throw new Error(`code-server ended with ${ending}:\n${log}`);
  };
  const killServer = () => server.pid !== undefined && signal(-server.pid, 'SIGKILL');
  process.once('exit', killServer);

  let browser: BrowserContext | undefined;
  async function stop(): Promise<void> {
    await browser?.close();
    process.off('exit', killServer);
    killServer();
    await exited;
  }

  try {
    // Only a profile on disk keeps the workbench's 16 MB of script for the next window.
    browser = await chromium.launchPersistentContext(path.join(launch.root, 'browser'), {
      executablePath,
      args: [...BROWSER_ARGS, ...(launch.isLean ? LEAN_BROWSER_ARGS : [])],
      ignoreDefaultArgs: ['--hide-scrollbars'],
      viewport: WINDOW_SIZE,
      permissions: ['clipboard-read', 'clipboard-write'],
    });
    const origin = await until('code-server to listen', () => {
      requireAlive();
      return /listening on (http:\/\/[\d.]+:\d+)\//.exec(log)?.[1];
    });
    const open: Build['open'] = async (workspace, variables) => {
      requireAlive();
      fs.writeFileSync(preload, `if (${IS_EXTENSION_HOST}) Object.assign(process.env, ${JSON.stringify(variables)});`);
      return openWindow(await browser.newPage(), origin, server.pid, workspace);
    };
    return { open, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}

function builtInArgs(prefix: string, root: string): string[] {
  const folder = path.join(root, 'built-in');
  fs.mkdirSync(folder);
  for (const name of LEAN_BUILT_INS)
    fs.symlinkSync(path.join(prefix, 'share/code-server/lib/vscode/extensions', name), path.join(folder, name));
  return ['--builtin-extensions-dir', folder];
}

async function openWindow(page: Page, origin: string, server: number, workspace?: string): Promise<EditorWindow> {
  // VS Code keeps the layout, trust and secrets in the browser. A new window begins without them.
  const devTools = await page.context().newCDPSession(page);
  await devTools.send('Storage.clearDataForOrigin', { origin, storageTypes: 'indexeddb,local_storage' });
  await devTools.detach();
  page.on('dialog', (dialog) => void dialog.accept());
  const parameter = workspace?.endsWith('.code-workspace') ? 'workspace' : 'folder';
  await page.goto(`${origin}/?${workspace ? `${parameter}=${encodeURIComponent(workspace)}` : 'ew=true'}`, {
    timeout: 60_000,
  });
  // VS Code takes leave of the server a moment after a page begins to unload. If the page goes first, as it can on a
  // busy machine, that counts as a dropped connection, and the extension host stays for three hours.
  const hostEnded = () => {
    const hosts = descendantsOf(server).filter(({ command }) => command.includes('--type=extensionHost'));
    return until('the extension host to end', () => !hosts.some(({ pid }) => signal(pid, 0)));
  };
  return {
    page,
    async beforeReload() {
      await page.route(
        ({ pathname }) => pathname === '/',
        (route) => hostEnded().then(() => route.continue()),
        { times: 1 },
      );
    },
    async close() {
      if (page.isClosed()) return;
      const windows = page
        .context()
        .pages()
        .filter((each) => each.url().startsWith(origin));
      for (const each of windows) await each.evaluate(() => dispatchEvent(new Event('pagehide')));
      await hostEnded();
      for (const each of windows) await each.close();
    },
  };
}

/** False if there is no such process. A negative `pid` names a group, and the signal 0 only asks. */
function signal(pid: number, name: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, name);
  } catch (error) {
    if (codeOf(error) !== 'ESRCH') throw error;
    return false;
  }
}
