import type { Mail } from '../chat/mail';
import { headAndTail } from '../system/excerpt';
import type { TurnOutcome } from './events';
import type { AgentRecord } from './state';
import type { Hold } from './view';

/** A report goes into its reader's context, so one runaway answer must not fill that. */
const REPORT_LIMIT = 50_000;

export type Outcome = 'done' | 'blocked' | 'cut-off' | 'failed' | 'cancelled';

interface Ending {
  outcome: Outcome;
  /** Why it is not done. */
  shortfall?: string;
}

/** One try at a task, as far as it has come. It may take several turns, because mail and reports come between them. */
export interface Attempt extends Ending {
  /** What ended its last turn. */
  fault?: Hold;
  /** The last message of its last turn on the task itself. */
  answer: string;
  /** What it has said to the notes that came after that. */
  replies: string[];
  /** What it was denied, each with the reason. */
  denials: string[];
  /** The outcome that left its work half done. A reply to other mail does not clear this. */
  unfinished?: Ending;
  /** Its last turn was stopped only so that it would read newer mail. */
  wasInterrupted?: boolean;
}

const OUTCOMES: Record<TurnOutcome['end'], Outcome> = {
  end_turn: 'done',
  max_tokens: 'cut-off',
  max_turn_requests: 'cut-off',
  budget: 'cut-off',
  refusal: 'failed',
  cancelled: 'failed',
  silent: 'failed',
  fault: 'failed',
  stopped: 'cancelled',
};

const SHORTFALLS = {
  max_tokens: 'It ran out of tokens before it finished.',
  max_turn_requests: 'It reached its limit of model requests before it finished.',
  budget: 'It was stopped before it finished, because a budget is spent.',
  refusal: 'Its model refused to go on.',
  cancelled: 'It ended its turn before it finished.',
  stopped: 'The user stopped it.',
  silent: 'It showed no sign of life for too long (limits.silentSeconds), so its turn is tried again.',
};

/** Why a turn fell short. Absent when it ended as it should. */
export function shortfallOf({ end, fault, declared }: TurnOutcome): string | undefined {
  if (end === 'end_turn') return declared === 'blocked' ? 'It is blocked, and needs an answer.' : undefined;
  return end === 'fault' ? fault && holdText(fault) : SHORTFALLS[end];
}

function holdText(hold: Hold): string {
  if (hold.kind !== 'limited' || hold.fallback !== undefined) return hold.message;
  return `${hold.message}\nIt tries again at ${new Date(hold.retryAt).toLocaleString()}.`;
}

/** Whether its attempt has not been reported yet. */
function isOpen({ isAssigned, owesReport, unreported }: AgentRecord): boolean {
  return isAssigned === true || (owesReport && unreported);
}

/** Whether a turn on this mail adds to the agent's answer. After a task, a report or a failed test it answers anew. */
export function addsToAnswer(agent: AgentRecord, batch: Mail[]): boolean {
  const isNote = ({ purpose, from, isAside }: Mail): boolean =>
    isAside === true || ((purpose === 'message' || purpose === 'event') && from.kind !== 'cadre');
  return agent.attempt !== undefined && isOpen(agent) && batch.every(isNote);
}

/** Whether this mail tells an agent to go on with unfinished work. Only somebody who knows that it is unfinished can. */
function resumes(agent: AgentRecord, { outcome }: Ending, { purpose, from, isAside }: Mail): boolean {
  if (purpose !== 'message' || isAside) return purpose === 'task';
  if (from.kind === 'user') return outcome === 'cancelled' || !isOpen(agent);
  return from.kind === 'cadre' || (from.kind === 'agent' && from.key === agent.parent && !isOpen(agent));
}

/** The agent's attempt after one more turn. */
export function attemptAfter(agent: AgentRecord, batch: Mail[], turn: TurnOutcome): Attempt {
  const { end, declared, fault, answer, denials, wasInterrupted } = turn;
  const own = { outcome: end === 'end_turn' ? (declared ?? 'done') : OUTCOMES[end], shortfall: shortfallOf(turn) };
  const before = agent.attempt;
  const left = before?.unfinished;
  const stands = left && declared !== 'done' && !batch.some((mail) => resumes(agent, left, mail)) ? left : undefined;
  // After a fault its mail is delivered again, and some agents end their turn at a denial, to go on when they know why.
  const goesOn = own.outcome === 'done' || end === 'fault' || end === 'cancelled' || wasInterrupted || turn.isRepeated;
  const unfinished = goesOn ? stands : own;
  const { outcome, shortfall } = (own.outcome === 'done' ? stands : undefined) ?? own;
  if (!before || !addsToAnswer(agent, batch))
    return { outcome, shortfall, fault, answer, replies: [], denials, unfinished, wasInterrupted };
  const replies = answer === '' || fault || turn.isRepeated ? before.replies : [...before.replies, answer];
  return {
    outcome,
    shortfall,
    fault,
    answer: before.answer,
    replies,
    denials: [...before.denials, ...denials],
    unfinished,
    wasInterrupted,
  };
}

/** An answer, followed by the replies to later notes. */
export function withReplies(answer: string, replies: string[]): string {
  return [answer, ...replies].filter(Boolean).join('\n\nIts reply to a later message:\n');
}

/** What an asker gets after a turn on `batch`. A reply to the reason for a denial does not replace the `earlier` answer. */
export function wholeAnswer(earlier: TurnOutcome | undefined, batch: Mail[], turn: TurnOutcome): TurnOutcome {
  const isReply = earlier && batch.every(({ isAside }) => isAside);
  return isReply ? { ...turn, answer: withReplies(earlier.answer, [turn.answer]) } : turn;
}

function adviceOn({ outcome, fault }: Attempt): string | undefined {
  if (fault)
    return 'Its mail is kept: send_input tries again. Or kill it and spawn another, perhaps on another backend.';
  if (outcome === 'cancelled') return 'Leave it to the user. It reports again if they let it go on.';
  return outcome === 'blocked' || outcome === 'cut-off'
    ? 'Whatever it changed in a worktree waits there. send_input lets it go on.'
    : undefined;
}

/** What a worker's parent is told. `verdict` says what became of its change. */
export function reportOf(attempt: Attempt, verdict: string | undefined): string {
  const { shortfall, denials } = attempt;
  const answer = headAndTail(withReplies(attempt.answer, attempt.replies), REPORT_LIMIT);
  const parts = [
    shortfall && `Not finished. ${shortfall}`,
    adviceOn(attempt),
    answer && (shortfall ? `Its last words:\n${answer}` : answer),
    denials.length > 0 && `It was denied:\n${denials.map((denial) => `- ${denial}`).join('\n')}`,
  ];
  const report = parts.filter(Boolean).join('\n\n') || 'It finished without an answer.';
  return verdict ? `${report}\n\n[From Cadre] ${verdict}` : report;
}
