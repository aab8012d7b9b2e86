import type { Client } from '../controller/client';
import type { GoalResult } from '../ea/goals/view';
import { spentText } from '../ea/goals/wording';
import { Refusal } from '../operations/refusal';
import { Disposables, type Disposable } from '../system/disposable';
import { duration } from './figures';
import { goalFields, goalText, workingText } from './goal-text';
import { ringAtRequests, ringBell } from './notices';
import { printJson, showStatus, tell } from './output';
import { showProgress } from './progress';
import { canPrompt, promptForRequests } from './prompt';
import { reportInterrupted, EXIT, interruption, type Flags } from './session';

const REDRAW_MS = 1000;

/** The goal of that name, or undefined if there is none. */
export function goalNamed(client: Client, goal: string): Promise<GoalResult | undefined> {
  return client.call('get_goal', { goal }).catch((error: unknown) => {
    if (error instanceof Refusal) return undefined;
    throw error;
  });
}

/**
 * Prints what a goal's agents do, and prompts for their requests unless `isAttended` says that the caller does. A
 * terminal also gets a live status line.
 */
export function watchGoal(
  client: Client,
  { id, ea, thread }: Pick<GoalResult, 'id' | 'ea' | 'thread'>,
  isAttended = false,
): Disposable {
  const watching = new Disposables();
  watching.add(showProgress(client, { mentionRequests: !canPrompt(), ea, thread: thread || undefined }));
  if (canPrompt() && !isAttended) watching.add(promptForRequests(client));
  if (!process.stderr.isTTY) return watching;
  watching.add(showLiveLine(client, id));
  watching.add(ringAtRequests(client));
  return watching;
}

function showLiveLine(client: Client, id: string): Disposable {
  let timer: NodeJS.Timeout | undefined = setTimeout(draw, 0);
  function draw(): void {
    // A host that has gone is noticed by the call that waits for the goal.
    void Promise.allSettled([client.call('get_goal', { goal: id })]).then(([asked]) => {
      if (timer === undefined) return;
      timer = setTimeout(draw, REDRAW_MS);
      if (asked.status === 'rejected') return;
      const { seconds, commits, changes, working } = asked.value;
      const tasks = new Set(changes.map((change) => change.rival?.contest ?? change.id)).size;
      const ready = tasks > 0 && `${commits.length}/${tasks} ready`;
      showStatus([duration(seconds), ready, spentText(asked.value), workingText(working)].filter(Boolean).join(' · '));
    });
  }
  return {
    dispose() {
      clearTimeout(timer);
      timer = undefined;
      showStatus('');
    },
  };
}

/** Tells the result on stderr, unless the answer is all that there is to say. */
export function tellResult(goal: GoalResult): void {
  const { changes, edits, problems, flags } = goal;
  if (changes.length + edits.length + problems.length + flags.length === 0) return;
  tell(`\n${goalText(goal)}`);
  ringBell();
}

/** Sees a goal's work through, prints its result with `fields`, and gives the exit code. An interruption leaves the work to be resumed. */
export async function followGoal(
  client: Client,
  id: string,
  { json }: Flags,
  { fields, isAttended }: { fields?: object; isAttended?: boolean },
): Promise<number> {
  const watching = watchGoal(client, await client.call('get_goal', { goal: id }), isAttended);
  try {
    const goal = await Promise.race([client.call('await_goal', { goal: id, attending: canPrompt() }), interruption()]);
    watching.dispose();
    if (typeof goal === 'string') return reportInterrupted({ json });
    const success = goal.success && goal.status !== 'failed';
    if (json) printJson({ ...fields, success, output: goal.summary, ...goalFields(goal) });
    tell(`\n${goalText(goal, { withSummary: true })}`);
    ringBell();
    return success ? EXIT.success : EXIT.failed;
  } finally {
    watching.dispose();
  }
}
