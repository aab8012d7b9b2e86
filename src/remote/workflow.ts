import {
  ActivityCancellationType,
  condition,
  defineSignal,
  isCancellation,
  scheduleActivity,
  setHandler,
  type ActivityOptions,
} from '@temporalio/workflow';
import type { Order } from './protocol';

// Runners of every version share this workflow, so a change to its steps needs a new name for it.

const ACTIVITY: ActivityOptions = {
  startToCloseTimeout: '30 days',
  heartbeatTimeout: '4 seconds',
  retry: { initialInterval: '200 ms', backoffCoefficient: 1 },
  cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
  allowEagerDispatch: false,
};

/** One turn or one verification. Its history is also the record of what the runner and the controller have said. */
export async function cadreJob({ preferred, queue, parcel }: Order): Promise<void> {
  let isCollected = false;
  setHandler(defineSignal('batch'), () => undefined);
  setHandler(defineSignal('answer'), () => undefined);
  setHandler(defineSignal('collected'), () => void (isCollected = true));

  const run = (options: ActivityOptions): Promise<unknown> =>
    scheduleActivity('cadreJob', [parcel], { ...ACTIVITY, ...options });
  await (preferred === undefined
    ? run({ taskQueue: queue })
    : run({ taskQueue: preferred, scheduleToStartTimeout: '3 seconds' }).catch((error: unknown) => {
        if (isCancellation(error)) throw error;
        return run({ taskQueue: queue });
      }));
  // A server deletes a closed workflow within days, and the controller may be away for longer.
  await condition(() => isCollected, '30 days');
}
