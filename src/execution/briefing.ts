import { healthOf } from '../agents/describe';
import { eventViewsOf } from '../agents/describe-overview';
import { chainOfCommand, isEa, isLive, parentOf, seatOf, subtree } from '../agents/hierarchy';
import type { Member } from '../agents/member';
import type { Org } from '../agents/org';
import type { AgentRecord } from '../agents/state';
import { oneLine } from '../system/excerpt';

const LINES_PER_SECTION = 100;

/** What an EA is told at every start and after compaction, so that it never forgets its team. Absent if there is nothing. */
export function briefingFor(org: Pick<Org, 'eaStateOf' | 'member' | 'state'>, ea: AgentRecord): string | undefined {
  const eaState = org.eaStateOf(ea);
  const workers = subtree(org.state, seatOf(org.state, ea)).slice(1).filter(isLive);
  const sections = [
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

function section(title: string, lines: string[]): string {
  const more = lines.length > LINES_PER_SECTION ? [`… and ${lines.length - LINES_PER_SECTION} more`] : [];
  const items = [...lines.slice(0, LINES_PER_SECTION), ...more].map((line) => `- ${line}`);
  return items.length === 0 ? '' : `## ${title}\n\n${items.join('\n')}`;
}
