import type { Goal } from '../changes/goals/state';
import { reviewerOf, rivalsOf } from '../changes/opinions/state';
import { branchName } from '../changes/repository';
import { branchOf, rulesOf, type Change } from '../changes/state';
import { fenced, oneLine } from '../system/excerpt';
import { goalOf } from './goal-of';
import { ancestry, isEa } from './hierarchy';
import type { Member } from './member';

const SIBLINGS_SHOWN = 20;
const SUBJECTS_SHOWN = 5;

export const SANDBOX_SECTION = `## Your sandbox

All that you run is in a sandbox. You can write only to your worktree and to $TMPDIR, and anywhere else you get "Read-only file system". The user's keys, tokens and sign-ins are hidden. You can reach the package registries and the servers that you start yourself. A connection to any other host waits while the user is asked, and a refusal shows as a 403 from the proxy. Other servers on localhost, and Docker, are out of reach. Do not try to work around the sandbox.`;
const WAY_OUT = 'If a command cannot do without more, call the tool run_outside_sandbox, which asks the user.';

/** For the system prompt of a worker or a team's member: what its work is part of, and what becomes of it. */
export async function workerBriefing(member: Member): Promise<string[]> {
  const { org, agent, session, workplace, bounds, change } = member;
  const backend = session.knownBackend;
  if (isEa(agent) || backend?.runsCommand) return [];
  // A runner tells of its own sandbox.
  const sandbox = member.sandbox?.isConfined && !member.isRemote ? `${SANDBOX_SECTION} ${WAY_OUT}` : '';
  if (agent.referee && workplace) return [copySection(workplace), sandbox];
  const worktree = workplace && bounds ? [worktreeSection(workplace, bounds.checkout, member.isRemote), sandbox] : [];
  // A team that works in the user's folder gets no briefing beyond what its file says.
  if (!backend?.showsWork || (agent.run !== undefined && !workplace)) return worktree;
  const goal = goalOf(org, agent);
  return [
    ...(goal ? [goalSection(member, goal)] : []),
    ...worktree,
    ...(change ? [fateSection(member, change), await commitSection(member, change)] : []),
  ];
}

function goalSection({ org, agent, change }: Member, goal: Goal): string {
  const { changes, state } = org;
  const above = ancestry(state, agent);
  // Its rivals have the same task, and it must not leave that to them.
  const rivals = new Set(change && rivalsOf(changes.state, change).map(({ id }) => id));
  const workers = org.liveAgents.filter(
    (other) =>
      other.task !== undefined && !other.referee && !rivals.has(other.change ?? '') && goalOf(org, other) === goal,
  );
  const others = changes.goals
    .changesOf(goal)
    .filter((other) => other !== change && !rivals.has(other.id) && ['working', 'pending'].includes(other.status));
  const siblings = [
    ...workers
      .filter((other) => !above.includes(other))
      .map(({ name, task = '' }) => `- ${name}: ${oneLine(task, 300)}`),
    ...others
      .filter(({ id }) => !workers.some((other) => other.change === id))
      .map(({ agent: name, title }) => `- ${name}: ${title}`),
  ];
  // A team's task quotes its goal, and a single worker's task is its goal.
  const requests = goal.thread === undefined ? [] : goal.requests.map((request) => fenced(request));
  const parts = [
    requests.length > 0 &&
      `The user has asked for this. Do only your own part of it, which is your task.\n\n${requests.join('\n\n')}`,
    siblings.length > 0 &&
      `Others have these parts, so leave those to them. More may join later.\n\n${siblings.slice(0, SIBLINGS_SHOWN).join('\n')}`,
  ].filter(Boolean);
  return parts.length > 0 ? ['## The goal', ...parts].join('\n\n') : '';
}

function worktreeSection(change: Change, checkout: string, isRemote: boolean): string {
  const port = isRemote
    ? 'the port in the variable PORT, and ends with your turn'
    : `port ${change.port}, which is in the variable PORT`;
  return `## Your worktree

You work in a git worktree of your own, on the branch ${branchOf(change)}. Change files only there, and never in the user's checkout, ${checkout}. Do not commit, merge or switch branches: when you have finished, Cadre commits your work, tests it and lands it, and tells you if that fails. If you cannot finish, call the tool finish_task with the status "blocked", so that half-done work does not land. A server that you start must listen on ${port}.${isRemote ? " Your workers' files reach you only at the start of your next turn." : ''}`;
}

function copySection({ port }: Change): string {
  return `## Your worktree

You work in a git worktree of your own, where you can read and run the code. It is deleted when you have answered, so nothing that you write there lands. Change no file anywhere else. A server that you start must listen on port ${port}, which is in $PORT.`;
}

function fateSection({ org }: Member, change: Change): string {
  const { landing } = org.services.settings.current;
  const { verify, land } = rulesOf(change, landing);
  const isReviewed = reviewerOf(change, landing) !== undefined;
  const target = branchName(change.ref);
  const fate =
    change.parent !== undefined
      ? "Your change is merged into your parent's worktree, and is tested with your parent's work."
      : land === 'auto'
        ? `Your change is merged with ${target}, and lands there as one commit as soon as it passes. ${isReviewed ? 'No person' : 'Nobody'} reviews it first.`
        : land === 'pr'
          ? "Your change becomes one commit in the goal's pull request. Cadre pushes it, so do not push or post anything yourself."
          : `Your change becomes one commit on the goal's branch, with the other changes of the goal. The user reviews that branch before it lands on ${target}.`;
  const tests =
    verify.length > 0
      ? `The merged result has to pass this, so run it before you finish:\n\n${fenced(verify.join('\n'), process.platform === 'win32' ? 'cmd' : 'sh')}`
      : 'No test command is set, so only your own checks cover it.';
  const opinions = [
    change.rival && ' Others try the same task, each on their own, and only the best attempt is kept. Do all of it.',
    isReviewed && ' Another agent must approve it, and may ask you for changes.',
  ];
  return `## What happens to your change\n\n${fate}${opinions.filter(Boolean).join('')} A conflict, a failed test or a complaint of a commit hook comes back to you. ${tests}`;
}

async function commitSection({ org }: Member, change: Change): Promise<string> {
  if (change.parent !== undefined || change.commitMessage !== undefined) return '';
  const { isConventional, subjects } = await org.changes.styleAt(change.start);
  const examples = subjects.slice(0, SUBJECTS_SHOWN).map((subject) => oneLine(subject, 100));
  return [
    '## Your commit message',
    'Before your report, call the tool finish_task with the status "done" and a `commit_message`: a subject of at most 72 characters, an empty line, and why the change is needed, in lines of at most 72 characters.',
    isConventional && 'This repository uses Conventional Commits, as in "fix(parser): keep the sign".',
    examples.length > 0 && `Write the subject in the style of its latest ones:\n\n${fenced(examples.join('\n'))}`,
  ]
    .filter(Boolean)
    .join('\n\n');
}
