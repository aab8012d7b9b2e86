import { setTimeout as sleep } from 'node:timers/promises';
import type { Changes } from '../changes/changes';
import { isClosed } from '../changes/state';
import type { Disposable } from '../system/disposable';

const LOOK_MS = 1500;
/** In a large repository, the checks for conflicts may take no more than a sixth of the time. */
const REST_FACTOR = 5;

/** Looks for conflicts between changes, for as long as one of them is being worked on. */
export function watchConflicts(changes: Changes, isAnyoneAtWork: () => boolean): Disposable {
  let [isLooking, changedAt] = [false, 0];

  async function look(signal: AbortSignal): Promise<void> {
    let [rest, isActive] = [LOOK_MS, true];
    while (isActive) {
      await sleep(rest, undefined, { signal, ref: false });
      const began = Date.now();
      const open = changes.active.filter(
        (change) => !isClosed(change) && change.status !== 'failed' && change.status !== 'stopped',
      );
      const ids = await changes.conflictDetector.round(
        await Promise.all(open.map((change) => changes.workspaceOf(change))),
      );
      for (const id of ids) changes.onChange.emit(changes.get(id));
      rest = Math.max(LOOK_MS, REST_FACTOR * (Date.now() - began));
      isActive = changedAt >= began || (changes.active.some(({ status }) => status === 'working') && isAnyoneAtWork());
    }
  }

  return changes.onChange.on(({ at }) => {
    changedAt = Math.max(changedAt, at);
    if (isLooking || Date.now() - at >= LOOK_MS) return;
    isLooking = true;
    changes.inBackground((signal) => look(signal).finally(() => (isLooking = false)));
  });
}
