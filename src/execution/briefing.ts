import { healthOf } from '../agents/describe';
import { eventViewsOf } from '../agents/describe-overview';
import { goalOf } from '../agents/goal-of';
import { chainOfCommand, isEa, parentOf, seatOf, liveSubtree } from '../agents/hierarchy';
import type { Member } from '../agents/member';
import type { Org } from '../agents/org';
import type { AgentRecord } from '../agents/state';
import type { Goal } from '../changes/goals/state';
import { hasLost } from '../changes/opinions/state';
import { isClosed } from '../changes/state';
import { oneLine } from '../system/excerpt';

const LINES_PER_SECTION = 100;
const RECENT_GOALS = 5;

/** What an EA is told at every start and after compaction, so that it never forgets its team. Absent if there is nothing. */
export function briefingFor(
  org: Pick<Org, 'changes' | 'eaStateOf' | 'member' | 'services' | 'state'>,
  ea: AgentRecord,
): string | undefined {
  const eaState = org.eaStateOf(ea);
  const workers = liveSubtree(org.state, seatOf(org.state, ea)).slice(1);
  const goal = goalOf(org, ea);
  const others = org.changes.goals.all.filter((each) => each.ea === ea.ea && each !== goal && each.requests.length > 0);
  const sections = [
    section('The goal of this conversation', goal ? goalFacts(org, goal) : []),
    section(
      'Recent goals in other conversations',
      others.slice(-RECENT_GOALS).map((each) => goalLine(org, each)),
    ),
    section(
      'Projects',
      [...eaState.projects].map(([id, name]) => `${id}: ${name}`),
    ),
    section(
      'Workers',
      workers.map((worker) => {
        const { name, project, status, task = '' } = worker;
        const facts = [
          `under ${parentOf(org.state, worker)?.name ?? ''}`,
          healthOf(org.member(worker)),
          project !== undefined && `project ${project}`,
          chainOfCommand(org.state, worker).find(isEa) !== ea && 'reports to another conversation of yours',
        ];
        return `${name} (${facts.filter(Boolean).join(', ')}): ${oneLine(task, 200)}${status ? ` Now: ${status}` : ''}`;
      }),
    ),
    section(
      'Scheduled events',
      eventViewsOf(org.state, eaState).map(({ id, receiver, due, everySeconds, cron, payload }) => {
        const repeats =
          cron === undefined ? (everySeconds === undefined ? '' : `, every ${everySeconds} s`) : `, cron ${cron}`;
        return `${id} for ${receiver} at ${new Date(due).toISOString()}${repeats}: ${oneLine(payload, 200)}`;
      }),
    ),
    eaState.notes && `## Your notes\n\n${eaState.notes}`,
  ].filter(Boolean);
  if (sections.length === 0) return undefined;
  return [`[From Cadre] Where things stand at ${new Date().toISOString()}. This needs no answer.`, ...sections].join(
    '\n\n',
  );
}

/** All that an agent is told at a start. */
export async function wholePromptOf({ org, agent, session }: Member): Promise<string> {
  const briefing = isEa(agent) && briefingFor(org, agent);
  return [await session.systemPrompt(), briefing].filter(Boolean).join('\n\n');
}

/** Nothing for a goal that has just begun in the usual way. */
function goalFacts({ changes, services }: Pick<Org, 'changes' | 'services'>, goal: Goal): string[] {
  const { target, land = services.settings.current.landing.land, requests, pull } = goal;
  const own = changes.goals.changesOf(goal).filter((change) => change.status !== 'empty' && !hasLost(change));
  return [
    ...(own.length > 0
      ? requests.slice(0, -1).map((request) => `The user asked earlier: ${oneLine(request, 500)}`)
      : []),
    ...(goal.bestOf?.length
      ? [
          `The user wants every task tried by ${goal.bestOf.join(', ')}. Call spawn_agent once for a task, and Cadre sees to that.`,
        ]
      : []),
    ...(target?.hasUncommitted ? ["Workers start from the user's files as they were, with the uncommitted work."] : []),
    ...(target?.base === undefined
      ? []
      : [`Workers start from ${target.base}, which may differ from the files in your folder.`]),
    ...(land === 'auto' && target?.start === undefined
      ? ["Each change lands on the user's branch as soon as it passes."]
      : []),
    ...(pull?.url === undefined ? [] : [`The goal's work is in ${pull.url}. Cadre pushes each further change there.`]),
    ...(!pull?.head && land === 'pr'
      ? [
          'Cadre pushes the verified work and opens a pull request, so push and post nothing yourself. Your last answer becomes its public description: say what was changed and why.',
        ]
      : []),
    ...own.map(({ id, status, title }) => `The change ${id} is ${status}: ${title}`),
  ];
}

function goalLine({ changes }: Pick<Org, 'changes'>, goal: Goal): string {
  const { title, answer, target } = goal;
  const own = changes.goals.changesOf(goal);
  const state = goal.pull?.head
    ? `pull request ${goal.pull.ending ?? 'open'}`
    : !own.every(isClosed)
      ? `not landed, on ${target?.branch ?? 'its branch'}`
      : own.some(({ status }) => status === 'landed')
        ? 'landed'
        : 'no change';
  return `${title} (${state})${answer?.text ? `: ${oneLine(answer.text, 200)}` : ''}`;
}

function section(title: string, lines: string[]): string {
  const more = lines.length > LINES_PER_SECTION ? [`… and ${lines.length - LINES_PER_SECTION} more`] : [];
  const items = [...lines.slice(0, LINES_PER_SECTION), ...more].map((line) => `- ${line}`);
  return items.length === 0 ? '' : `## ${title}\n\n${items.join('\n')}`;
}
