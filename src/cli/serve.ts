import { once } from 'node:events';
import { withSlack } from '../bridges/slack/host';
import { typed } from '../controller/client';
import { connect, dismissHolder, relieve, type Connection } from '../controller/connect';
import { detach, detachOrder, type DetachReport } from '../controller/detach';
import type { Host } from '../controller/host';
import type { WindowSettings } from '../controller/window-settings';
import { Refusal } from '../operations/refusal';
import { messageOf } from '../system/errors';
import { routeFetch } from '../system/network';
import { loginShellEnvironment } from '../system/shell-env';
import { tellOfGoals } from './notices';
import { print, printJson, tell } from './output';
import { showProgress } from './progress';
import { checkProblems, EXIT, folderOf, hostFor, interruption, refuseAgents, type Flags } from './session';

const ROLE = { command: 'serve', kind: 'serve', attended: true } as const;

export function serve(flags: Flags & { detach?: true; detached?: true; stop?: true }): Promise<number> {
  refuseAgents('serve');
  if (flags.stop) return stop(flags);
  if (flags.detach) return startDetached(flags);
  return flags.detached ? serveDetached(flags) : serveHere(flags);
}

async function serveHere(flags: Flags): Promise<number> {
  const interrupted = interruption();
  const connection = await alone(await connect(folderOf(flags), withSlack(hostFor(flags, ROLE))));
  const progress = showProgress(typed(connection.client), { mentionRequests: true });
  const notices = tellOfGoals(typed(connection.client), tell);
  tell(`Serving ${folderOf(flags)}. Press Ctrl-C to stop.`);
  await Promise.race([interrupted, connection.lost]);
  progress.dispose();
  notices.dispose();
  await connection.close();
  return EXIT.success;
}

async function startDetached(flags: Flags): Promise<number> {
  const passed = flags.permission ? ['--permission', flags.permission] : [];
  const { pid, log } = await detach(folderOf(flags), hostFor(flags), { flags: passed });
  if (flags.json) printJson({ pid, log });
  else print(`Serving ${folderOf(flags)} as process ${String(pid)}, until "cadre serve --stop". Its log is ${log}.`);
  return EXIT.success;
}

/** The process that `detach` starts. Its standard error is the log. */
async function serveDetached(flags: Flags): Promise<number> {
  if (!process.send) throw new Refusal('Use --detach.');
  const interrupted = interruption();
  const messages: unknown[] = await once(process, 'message');
  const { windowSettings } = detachOrder.parse(messages[0]);
  const log = (message: string): void => tell(`${new Date().toISOString()} ${message}`);
  const host = { ...hostFor(flags, ROLE), log, info: log };
  // The process that started this one may have exited. The callback then gets an error, which is no reason to stop.
  const report = (message: DetachReport) => new Promise((resolve) => process.send?.(message, resolve));
  let connection: Connection;
  try {
    connection = windowSettings
      ? await alone(await relieve(folderOf(flags), withSlack(asBackground(host, windowSettings))), { anyway: true })
      : await alone(await connect(folderOf(flags), withSlack(host)));
  } catch (error) {
    await report({ failure: messageOf(error) });
    throw error;
  }
  await report({});
  log(`Serving ${folderOf(flags)} as process ${process.pid}.`);
  await Promise.race([interrupted, connection.lost]);
  await connection.close();
  log('Stopped.');
  return EXIT.success;
}

/**
 * A host that stands in for a window. It has the window's trust, settings and secrets, and reads the login shell's
 * environment.
 */
function asBackground(host: Host, first: WindowSettings): Host {
  const secrets = new Map<string, string | null>();
  let { overrides, proxy = {} } = first;
  const useWindowSettings = (windowSettings: WindowSettings): void => {
    ({ overrides, proxy = {} } = windowSettings);
    routeFetch({ ...process.env, ...proxy });
    for (const [name, value] of Object.entries(windowSettings.secrets)) secrets.set(name, value);
  };
  useWindowSettings(first);
  return {
    ...host,
    name: `the background controller (process ${process.pid})`,
    kind: 'background',
    trustsFolder: true,
    overrides: () => overrides,
    environment: (processes) => loginShellEnvironment(process.env, processes),
    proxy: () => proxy,
    abilities: { secret: (name) => Promise.resolve(secrets.get(name) ?? undefined) },
    useWindowSettings,
  };
}

/**
 * Refuses, and closes the connection, unless this process holds the folder. With `anyway`, errors in the settings do
 * not refuse it, because a window shows those.
 */
async function alone(connection: Connection, { anyway = false } = {}): Promise<Connection> {
  try {
    if (!connection.controller) throw new Refusal(`${connection.host} already holds this folder.`);
    if (!anyway) checkProblems(connection, ROLE);
    return connection;
  } catch (error) {
    await connection.close();
    throw error;
  }
}

async function stop(flags: Flags): Promise<number> {
  const stopped = await dismissHolder(folderOf(flags), hostFor(flags), { resume: false });
  if (flags.json) printJson({ stopped: stopped ?? null });
  else print(stopped === undefined ? 'Nothing serves this folder.' : `Stopped ${stopped}.`);
  return EXIT.success;
}
