import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { hasWorktreeOf, ownerOfWorktrees } from '../changes/owner';
import { Refusal } from '../operations/refusal';
import { unlessMissing } from '../store/files';
import { stateDirOf } from '../store/layout';
import { folderOfState, identityOf, noteFolder } from '../store/places';
import { rename } from '../system/rename';
import { latestClaim } from './ownership';

/** State is found by its folder's path. Gives a folder that has none the state that it had before it was renamed or moved. */
export async function followMove(home: string, folder: string): Promise<void> {
  const stateDir = stateDirOf(home, folder);
  if (fs.existsSync(stateDir)) return;
  const [all, identity] = [path.dirname(stateDir), identityOf(folder)];
  for (const entry of await unlessMissing(fs.promises.readdir(all, { withFileTypes: true }), [])) {
    if (!entry.isDirectory()) continue;
    const old = path.join(all, entry.name);
    const known = await folderOfState(old);
    const former = known?.paths[0] ?? ownerOfWorktrees(old);
    if (former === undefined) continue;
    // A copy has the worktrees' entries too, so they count only once the original is gone.
    const isSame = (identity !== '' && known?.identity === identity) || hasWorktreeOf(folder, former, old);
    if (!isSame || fs.existsSync(former)) continue;
    if (await answers((await latestClaim(old)).address))
      throw new Refusal(
        `Cadre still runs in this folder under its old name, ${former}. Close that window or end that command.`,
      );
    // Another process may have been quicker.
    await unlessMissing(rename(old, stateDir), undefined);
    await noteFolder(stateDir, folder, [former]);
    return;
  }
}

function answers(address: string | undefined): Promise<boolean> {
  if (address === undefined) return Promise.resolve(false);
  return new Promise((resolve) => {
    const socket = net.connect(address).on('error', () => resolve(false));
    socket.on('connect', () => resolve(socket.destroy().destroyed));
  });
}
