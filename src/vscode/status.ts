import { needsText } from '../controller/needs';
import type { Folder } from './folder';
import { isReview, type Need } from './needs';
import { inert, isAiling, spendText } from './wording';

export interface Status {
  text: string;
  tooltip: string;
  command: { command: string; title: string; arguments?: unknown[] };
  /** Work stands still until a person acts. */
  isUrgent: boolean;
}

/** What the status bar says, and where a click on it leads. */
export function statusOf(folders: Pick<Folder, 'uri' | 'agents' | 'overview'>[], needs: Need[]): Status {
  const all = folders.flatMap(({ uri, agents }) => [...agents.values()].map((agent) => ({ uri, agent })));
  const working = all.filter(({ agent }) => agent.busy && agent.health !== 'waiting' && !isAiling(agent));
  const limited = all.filter(({ agent }) => agent.hold?.kind === 'limited' && !agent.killed);
  const parts = [
    working.length > 0 && `${working.length} working`,
    limited.length > 0 &&
      `${limited.length} ${limited.every(({ agent: { hold } }) => hold?.kind === 'limited' && hold.isOutage) ? 'waiting out an outage' : 'rate limited'}`,
    needs.length > 0 && needsText(needs),
  ].filter(Boolean);
  const goals = folders
    .flatMap(({ overview }) => overview?.goals ?? [])
    .filter(
      ({ status, spent }) => spent !== undefined && ['working', 'needs-you', 'ready', 'in-review'].includes(status),
    );
  const current = goals.findLast(({ status }) => status === 'working') ?? goals.at(-1);
  const spend = current?.spent ?? spendText(all.map(({ agent }) => agent.spend));
  const waiting = limited.slice(0, 1).map(({ uri, agent }) => ({ folder: uri.toString(), agent: agent.key }));
  const command =
    needs.length > 0
      ? { command: 'cadre.showNeeds', title: 'show what needs you' }
      : {
          command: 'cadre.openChat',
          title: waiting.length > 0 ? 'show who is rate limited' : 'open the chat',
          arguments: waiting,
        };
  return {
    text: [parts.join(', ') || 'Cadre', spend].filter(Boolean).join(' · '),
    tooltip: [`Cadre: ${command.title}`, ...goals.map(({ title, spent = '' }) => `${inert(title)}: ${spent}`)].join(
      '\n',
    ),
    command,
    isUrgent: !needs.every(isReview),
  };
}
