// The one list of what waits for a person. The status bar, the side bar, the dashboard and `cadre status` all count it.
import type { ChangeView } from '../changes/view';
import { fullTitleOf, holdLook, isAiling, NEEDS_PERMISSION, stateOf } from '../../webview-ui/shared/wording/agents';
import { awaitsUser } from '../../webview-ui/shared/wording/changes';
import type { GoalSummary, Overview } from '../agents/overview';
import type { AgentView } from '../agents/view';
import type { Problem } from '../config/problem';
import type { PermissionRequest } from '../permissions/action';
import { oneLine } from '../system/excerpt';
import type { RunSummary } from '../teams/view';

/** A folder as a view sees it. */
export interface Seen {
  agents: ReadonlyMap<number, AgentView>;
  requests: ReadonlyMap<string, PermissionRequest>;
  runs: ReadonlyMap<string, RunSummary>;
  problems: Problem[];
  overview: Pick<Overview, 'brokenBase' | 'changes' | 'goals'> | undefined;
}

interface Common {
  /** The same for as long as it is the same need. */
  id: string;
  /** Who or what has it. This may be a user's or an agent's word. */
  subject: string;
  summary: string;
  /** What it asks for, or what went wrong. These may be an agent's words. */
  detail?: string;
  /** Absent if it concerns the whole folder. */
  ea?: number;
  /** The goal that it is part of. */
  goal?: string;
  /** Its goal's notification tells of it, so it has none of its own. */
  isGoalNews?: boolean;
}

export type Need = Common &
  (
    | { kind: 'request' | 'hold'; agent: AgentView }
    /** A plan to approve, or a run to resume. */
    | { kind: 'plan'; run: RunSummary }
    /** A change that has not landed, or a branch that fails by itself. `isReady`: it only waits for review. */
    | { kind: 'change'; change?: string; isReady?: boolean }
    /** A goal that is ready, or that stands still for a cause that no other need shows. */
    | { kind: 'goal'; of: GoalSummary; isReady: boolean }
    /** What keeps agents, or a scheduled run, from starting. */
    | { kind: 'problem'; problem: Problem }
  );

/** Permission requests come first, oldest first, and work that is ready comes last. */
export function needsIn(seen: Seen): Need[] {
  const goals = seen.overview?.goals ?? [];
  const others = [...agentNeeds(seen, goals), ...problemNeeds(seen), ...runNeeds(seen, goals), ...changeNeeds(seen)];
  const explained = new Set(others.map(({ goal }) => goal));
  const waiting = goals.filter(
    ({ id, status }) => status === 'ready' || (status === 'needs-you' && !explained.has(id)),
  );
  return [...others, ...waiting.map(goalNeed)].sort((a, b) => Number(isReview(a)) - Number(isReview(b)));
}

/** Work that is ready and holds nobody up. */
export function isReview(need: Need): boolean {
  return 'isReady' in need && need.isReady === true;
}

export function needsText({ length }: readonly unknown[]): string {
  return `${length} ${length === 1 ? 'needs' : 'need'} you`;
}

function agentNeeds({ agents, requests }: Seen, goals: GoalSummary[]): Need[] {
  const about = (agent: AgentView) => ({
    agent,
    subject: fullTitleOf(agents, agent),
    ea: agent.ea,
    goal: goals.findLast(({ members }) => members.includes(agent.key))?.id,
  });
  const asked = [...requests.values()].flatMap(({ id, agent: key, title, action }): Need | [] => {
    const agent = agents.get(key);
    if (!agent) return [];
    const detail = action.kind === 'command' ? action.command : title;
    const budget = action.kind === 'budget' && {
      summary: 'Its goal is out of budget',
      goal: action.goal,
      isGoalNews: true,
    };
    const summary = action.kind === 'question' ? 'Has a question' : NEEDS_PERMISSION;
    const push = action.kind === 'push' && { summary: 'Its goal asks before it pushes', goal: action.goal };
    return { id, ...about(agent), summary, detail, kind: 'request', ...budget, ...push };
  });
  const holds = [...agents.values()].flatMap((agent): Need | [] => {
    const hold = agent.busy ? undefined : agent.hold;
    // One that is limited goes on by itself.
    if (hold ? hold.kind === 'limited' : !isAiling(agent)) return [];
    const { label } = hold ? holdLook(hold) : stateOf({ ...agent, hold });
    const id = `#${agent.key} ${hold?.kind ?? agent.health}`;
    return { id, ...about(agent), summary: label, detail: hold?.message ?? agent.symptom, kind: 'hold' };
  });
  return [...asked, ...holds];
}

function problemNeeds({ problems }: Seen): Need[] {
  return problems
    .filter(({ severity, missedRun }) => severity === 'error' || missedRun)
    .map((problem) => ({
      id: `problem ${problem.budget ? 'budget' : problem.message}`,
      subject: 'This folder',
      summary: oneLine(problem.message, 300),
      ea: problem.ea,
      problem,
      kind: 'problem',
    }));
}

function runNeeds({ runs, agents }: Seen, goals: GoalSummary[]): Need[] {
  const staffed = new Set([...agents.values()].map(({ run }) => run));
  return [...runs.values()]
    .filter(
      ({ id, phase, endedAt }) =>
        phase === 'approval' || (phase === 'interrupted' && (endedAt === undefined || staffed.has(id))),
    )
    .map((run) => ({
      id: `${run.phase} ${run.id}`,
      subject: run.name,
      summary: run.phase === 'approval' ? 'Its plan needs approval' : 'Interrupted',
      detail: run.goal,
      ea: run.ea,
      goal: goals.find((goal) => goal.run === run.id || goal.members.includes(run.owner))?.id,
      run,
      kind: 'plan',
    }));
}

/** A change that waits for review is reviewed with its goal. Only one that an older version stored has none. */
export function isChangeNeed(change: ChangeView): boolean {
  return awaitsUser(change) && (change.status !== 'pending' || change.goal === undefined);
}

function changeNeeds({ overview }: Seen): Need[] {
  const { changes = [], brokenBase } = overview ?? {};
  const needs = changes.filter(isChangeNeed).map(({ id, status, agent, reason = '', title, goal, ea }): Need => {
    const blocked = `Its change cannot land yet. ${oneLine(reason, 200).replace(/\.$/, '')}`;
    const summary =
      status === 'blocked' ? blocked : `Its change ${status === 'pending' ? 'needs review' : 'did not land'}`;
    return {
      ...{
        id: `change ${id} ${status}`,
        subject: agent,
        summary,
        detail: title,
        ea,
        goal,
        isGoalNews: goal !== undefined,
      },
      ...{ kind: 'change', change: id, isReady: status === 'pending' },
    };
  });
  // It matters for as long as there is work that it would keep from landing.
  if (!brokenBase || changes.every(({ status }) => status === 'landed' || status === 'undone')) return needs;
  const summary = 'It fails verify by itself, so only work that fixes it can land';
  return [{ id: `base ${brokenBase.commit}`, subject: brokenBase.branch, summary, kind: 'change' }, ...needs];
}

function goalNeed(goal: GoalSummary): Need {
  const { id, title, ea, status, problem } = goal;
  const isReady = status === 'ready';
  const summary = isReady ? 'Ready for review' : 'It cannot go on';
  return {
    id: `goal ${id} ${status}`,
    subject: title,
    summary,
    detail: problem,
    ea,
    goal: id,
    isGoalNews: true,
    kind: 'goal',
    of: goal,
    isReady,
  };
}
