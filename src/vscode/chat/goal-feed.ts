import type { AgentView } from '../../agents/view';
import { contestsIn, reviewsIn, type ContestText } from '../../changes/opinions/wording';
import { isInQueue } from '../../changes/state';
import type { GoalResult } from '../../ea/goals/view';
import { spentText } from '../../ea/goals/wording';
import { oneLine } from '../../system/excerpt';
import type { Folder } from '../folder';
import { changeLook, isEa, isSpare, stateOf, type StateLook } from '../wording';

const TASK_LENGTH = 200;

/** One part of a goal's plan, with the worker that has it. */
export interface Part {
  /** Absent once its worker has been dismissed. */
  key?: number;
  name: string;
  task: string;
  look: StateLook;
  activity?: string;
  can?: 'stop' | 'resume';
}

export interface ChatGoal extends Pick<
  GoalResult,
  | 'id'
  | 'title'
  | 'status'
  | 'verified'
  | 'branch'
  | 'target'
  | 'problems'
  | 'flags'
  | 'edits'
  | 'evidence'
  | 'commits'
  | 'pull'
  | 'pullRequest'
  | 'lacksSignIn'
> {
  spent?: string;
  parts: Part[];
  reviews: ReturnType<typeof reviewsIn>;
  contests: ContestText[];
  /** The user could pick another attempt. */
  hasSpare: boolean;
}

/** Follows the goal that was last asked for in one chat. */
export class GoalFeed {
  private result: GoalResult | undefined;
  /** What the folder knew of it when its result was asked for. */
  private asked: string | undefined;
  private isAsking = false;

  /** `onChange`: `current` may be different now. */
  constructor(
    private readonly folder: Folder,
    private readonly agent: number,
    private readonly onChange: () => void,
  ) {}

  /** Nothing for a goal that is only a question and its answer. */
  get current(): ChatGoal | undefined {
    const { result, folder } = this;
    const summary = folder.overview?.goals.findLast(({ agent }) => agent === this.agent);
    const changes = folder.overview?.changes.filter(({ goal }) => goal === summary?.id);
    this.askIfStale(JSON.stringify([summary, changes?.map(({ id, status, reason }) => [id, status, reason])]));
    if (!result) return undefined;
    const { id, title, status, verified, branch, target, problems, flags, edits, evidence, commits } = result;
    const workers = (summary?.members ?? [])
      .flatMap((key) => folder.agents.get(key) ?? [])
      .filter((agent) => !isEa(agent));
    const parts = [
      ...workers.map((worker) => partOf(worker, result)),
      ...result.changes
        .filter((change) => !isSpare(change) && !workers.some((worker) => worker.change === change.id))
        .map((change): Part => ({
          name: change.agent,
          task: oneLine(change.title, TASK_LENGTH),
          look: changeLook(change),
        })),
    ];
    if (parts.length + edits.length === 0) return undefined;
    return {
      id,
      title,
      status,
      verified,
      branch,
      target,
      problems,
      flags,
      edits,
      evidence,
      commits,
      parts,
      reviews: reviewsIn(result.changes, 'agent'),
      contests: contestsIn(result.changes),
      hasSpare: changes?.some(isSpare) ?? false,
      pull: result.pull,
      pullRequest: result.pullRequest,
      lacksSignIn: result.lacksSignIn,
      spent: spentText(result),
    };
  }

  private askIfStale(known: string): void {
    if (known === this.asked || this.isAsking) return;
    [this.asked, this.isAsking] = [known, true];
    void this.folder.client
      .call('get_goal_of_chat', { name: `#${this.agent}` })
      // The chat shows by itself that its agent or its folder has gone.
      .catch(() => ({ goal: undefined }))
      .then(({ goal }) => {
        [this.result, this.isAsking] = [goal, false];
        this.onChange();
      });
  }
}

function partOf(worker: AgentView, { changes }: GoalResult): Part {
  const { key, name, task = '', busy, hold, activity, health } = worker;
  const change = changes.find(({ id }) => id === worker.change);
  const isOwnState =
    (busy && !(change && isInQueue(change)) && activity !== 'Verifying') ||
    hold !== undefined ||
    worker.blockedBy !== undefined ||
    !change;
  const own = isOwnState ? stateOf(worker) : changeLook(change);
  return {
    ...{ key, name, task: oneLine(task, TASK_LENGTH) },
    // Under its goal a change needs no review of its own.
    look: !isOwnState && change.status === 'pending' ? { label: 'Done', icon: 'pass', tone: 'success' } : own,
    activity: health === 'running' && isOwnState ? activity : undefined,
    can: busy ? 'stop' : hold !== undefined || change?.status === 'stopped' ? 'resume' : undefined,
  };
}
