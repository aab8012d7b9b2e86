import type { Disposable } from '../system/disposable';
import { headOf, taskViewOf } from '../teams/describe';
import type { Run } from '../teams/run';
import type { RunMessage } from '../teams/view';

const BATCH_MS = 30;

/** The topic `run`: a snapshot once the run is loaded, then the tasks that changed. */
export function watchRun(
  loading: Promise<Run>,
  listener: (message: RunMessage) => void,
  onError: (error: unknown) => void,
): Disposable {
  const changed = new Set<string>();
  let [replanned, memory, disposed] = [true, false, false];
  let timer: NodeJS.Timeout | undefined;
  /** Holding the run keeps a past one in memory while it is watched. */
  let watched: { run: Run; listening: Disposable } | undefined;

  function send({ id, state }: Run): void {
    const tasks = (
      replanned ? [...state.tasks.values()] : [...changed].flatMap((task) => state.tasks.get(task) ?? [])
    ).map(taskViewOf);
    const run = headOf(id, state);
    const message: RunMessage = replanned ? { kind: 'snapshot', run, tasks } : { kind: 'changed', run, tasks, memory };
    changed.clear();
    clearTimeout(timer);
    [replanned, memory, timer] = [false, false, undefined];
    listener(message);
  }

  loading.then((run) => {
    if (disposed) return;
    const listening = run.onChange.on((change) => {
      for (const task of change.tasks ?? []) changed.add(task);
      replanned ||= change.replanned ?? false;
      memory ||= change.memory ?? false;
      // The end goes at once, so that it comes before the result of whoever waits for it.
      if (run.active) timer ??= setTimeout(() => send(run), BATCH_MS);
      else send(run);
    });
    watched = { run, listening };
    send(run);
  }, onError);

  return {
    dispose() {
      disposed = true;
      clearTimeout(timer);
      watched?.listening.dispose();
    },
  };
}
