import { spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { z } from 'zod';
import { Refusal } from '../operations/refusal';
import { PRIVATE_DIR, PRIVATE_FILE, stateDirOf } from '../store/layout';
import { describeExit } from '../system/child';
import { realPath } from '../system/paths';
import { plainEnvironment } from '../system/shell-env';
import { cliOf } from './command-shim';
import type { Host } from './host';
import { followMove } from './moved-folder';
import { windowSettingsSchema, type WindowSettings } from './window-settings';

/** The starter's one message. It goes over a pipe, since arguments and the environment are there for others to read. */
export const detachOrder = z.object({ windowSettings: windowSettingsSchema.optional() });

/** The answer: without `failure`, it holds the folder. */
const detachReport = z.object({ failure: z.string().optional() });
export type DetachReport = z.infer<typeof detachReport>;

const LOG_LIMIT = 1_000_000;

/**
 * Starts a `cadre serve` that outlives this process, and resolves once it holds the folder. With `windowSettings` it is a
 * window's background controller, and takes the folder from the editor that holds it.
 */
export async function detach(
  folder: string,
  { home, installation }: Pick<Host, 'home' | 'installation'>,
  { flags = [], windowSettings }: { flags?: string[]; windowSettings?: WindowSettings },
): Promise<{ pid: number | undefined; log: string }> {
  await followMove(home, realPath(folder));
  const log = path.join(stateDirOf(home, realPath(folder)), 'background.log');
  fs.mkdirSync(path.dirname(log), PRIVATE_DIR);
  const isLong = (fs.statSync(log, { throwIfNoEntry: false })?.size ?? 0) > LOG_LIMIT;
  const output = fs.openSync(log, isLong ? 'w' : 'a', PRIVATE_FILE);
  const args = [cliOf({ installation }), 'serve', '--detached', '--cwd', folder, ...flags];
  const child = spawn(process.execPath, args, {
    // Windows cannot delete or rename a folder that a process is in.
    cwd: home,
    env: { ...plainEnvironment(process.env), CADRE_HOME: home, ELECTRON_RUN_AS_NODE: '1' },
    detached: true,
    windowsHide: true,
    stdio: ['ignore', output, output, 'ipc'],
  });
  fs.closeSync(output);
  try {
    const { failure } = await new Promise<DetachReport>((resolve, reject) => {
      child.on('error', reject);
      child.once('message', (message) => resolve(detachReport.parse(message)));
      child.once('close', (code, signal) =>
        reject(new Error(`The background controller ${describeExit({ code, signal })}. See ${log}.`)),
      );
      child.send({ windowSettings } satisfies z.infer<typeof detachOrder>);
    });
    if (failure !== undefined) throw new Refusal(failure);
    return { pid: child.pid, log };
  } finally {
    if (child.connected) child.disconnect();
    child.unref();
  }
}
