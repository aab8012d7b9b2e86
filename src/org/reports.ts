import { headAndTail } from '../system/excerpt';
import type { Outcome } from './events';
import { childrenOf } from './hierarchy';
import type { AgentRecord, OrgState } from './state';
import type { Hold } from './view';

/** A report goes into its reader's context, so one runaway answer must not fill that. */
const REPORT_LIMIT = 50_000;

/** A fault is reported and left to the parent. A pause or an interruption only waits for a person, and a limit for its end. */
function hasFault({ hold }: AgentRecord): boolean {
  return hold !== undefined && hold.kind !== 'paused' && hold.kind !== 'interrupted' && hold.kind !== 'limited';
}

export function hasChildAtWork(state: OrgState, agent: AgentRecord): boolean {
  return childrenOf(state, agent).some((child) => isAtWork(state, child));
}

/** Whether its parent should wait for it. */
export function isAtWork(state: OrgState, agent: AgentRecord): boolean {
  if (agent.killed) return false;
  // The members of a team live exactly as long as their run.
  if (agent.run !== undefined) return true;
  const hasWork = (agent.mailbox.length > 0 || agent.unsettled === true) && !hasFault(agent);
  return hasWork || (agent.owesReport && agent.unreported) || hasChildAtWork(state, agent);
}

/** Whether a worker's change should be offered now: nothing that is under way would add to it. */
export function isDueToSettle(state: OrgState, agent: AgentRecord): boolean {
  return agent.unsettled === true && !agent.hold && agent.mailbox.length === 0 && !hasChildAtWork(state, agent);
}

/** The report that the agent's parent should get now, if any. */
export function dueReport(state: OrgState, agent: AgentRecord): { text: string; final: boolean } | undefined {
  const { outcome } = agent;
  if (!outcome || !agent.owesReport || !agent.unreported) return undefined;
  if (!hasFault(agent) && (agent.mailbox.length > 0 || agent.unsettled || hasChildAtWork(state, agent)))
    return undefined;
  return { text: reportText(outcome, agent.verdict), final: outcome.end !== 'fault' && outcome.end !== 'stopped' };
}

function holdText(hold: Hold): string {
  if (hold.kind !== 'limited' || hold.fallback !== undefined) return hold.message;
  return `${hold.message}\nIt tries again at ${new Date(hold.retryAt).toLocaleString()}.`;
}

/** Why a turn fell short. Absent when it ended as it should. */
export function shortfallOf({ end, fault }: Outcome): string | undefined {
  return {
    end_turn: undefined,
    max_tokens: 'It ran out of tokens before it finished.',
    max_turn_requests: 'It reached its limit of model requests before it finished.',
    refusal: 'Its model refused to go on.',
    cancelled: 'It ended its turn before it finished.',
    stopped: 'The user stopped it.',
    fault: fault && holdText(fault),
  }[end];
}

const ADVICE: Partial<Record<Outcome['end'], string>> = {
  stopped: 'Leave it to the user. It reports again if they let it go on.',
  fault: 'Its mail is kept: send_input tries again. Or kill it and spawn another, perhaps on another backend.',
};

function reportText(outcome: Outcome, verdict: string | undefined): string {
  const shortfall = shortfallOf(outcome);
  const answer = headAndTail(outcome.answer, REPORT_LIMIT);
  const parts = [
    shortfall && `Not finished. ${shortfall}`,
    ADVICE[outcome.end],
    answer && (shortfall ? `Its last words:\n${answer}` : answer),
    outcome.denials.length > 0 && `It was denied:\n${outcome.denials.map((denial) => `- ${denial}`).join('\n')}`,
  ];
  const report = parts.filter(Boolean).join('\n\n') || 'It finished without an answer.';
  return verdict === undefined ? report : `${report}\n\n[From Cadre] ${verdict}`;
}
