import type { SessionUpdate, ToolCallUpdate } from '@agentclientprotocol/sdk';
import { countsAnew } from '../backends/contract';
import { isMailing } from './exchanges';
import type { Member } from './member';

/** A context that shrinks to less than this share was compacted. */
const COMPACTED_TO = 0.8;

/** What an update means for its agent, beyond what the chat shows of it. */
export function followUpdate(member: Member, update: SessionUpdate): void {
  switch (update.sessionUpdate) {
    case 'agent_message_chunk':
      member.turn.hasResponded = true;
      break;
    case 'agent_thought_chunk':
      member.turn.hasResponded = true;
      member.remember();
      break;
    case 'tool_call':
      member.turn.hasResponded = true;
      member.turn.hasActed = true;
      member.turn.unread = [];
      stopIfOverBudget(member);
      watchBounds(member, update);
      member.remember();
      member.limitedSince = undefined;
      if (!isMailing(update.title)) member.org.exchanges.reset(member.agent.key);
      break;
    case 'tool_call_update':
      watchBounds(member, update);
      break;
    case 'usage_update':
      bookUsage(member, update);
      break;
    case 'compaction_update':
      member.needsBriefing = true;
      break;
    case 'current_mode_update':
      followMode(member, update.currentModeId);
      break;
    case 'config_option_update':
      // The conversation takes it in just after passing it on.
      queueMicrotask(() => member.session.conversation && member.choices.keep(member.session.conversation));
      break;
    case 'available_commands_update':
      member.choices.keepCommands(update.availableCommands);
      break;
    default:
    // The rest are only for the chat.
  }
}

/** A tool call means another request to the model. An agent that is writing its last answer may finish it. */
function stopIfOverBudget(member: Member): void {
  const { org, agent, turn, context, phase, closed } = member;
  if (phase === 'running' && !closed && org.spentBudgetOver(agent, turn.unreportedTokens(context?.used)))
    void member.stop('budget');
}

function watchBounds(member: Member, call: ToolCallUpdate): void {
  const warning = member.bounds?.watcher.see(call);
  if (warning === undefined) return;
  const { workplace, org } = member;
  if (!workplace || workplace.warnings.includes(warning)) return;
  member.chat.notice('warning', warning);
  org.changes
    .record({ kind: 'warned', id: workplace.id, warning })
    .catch((error: unknown) => org.services.onError(error));
}

function bookUsage(member: Member, { used, size, cost }: SessionUpdate & { sessionUpdate: 'usage_update' }): void {
  const { agent } = member;
  // Most agents compact without saying so.
  if (used < COMPACTED_TO * (member.context?.used ?? 0)) member.needsBriefing = true;
  member.context = { used, size };
  if (cost?.currency !== 'USD' || cost.amount === agent.costTotal) return;
  if (countsAnew(member.session.knownBackend, agent.costTotal ?? 0, cost.amount))
    member.note({ kind: 'usage', key: agent.key, costTotal: 0 });
  member.note({ kind: 'usage', key: agent.key, costTotal: cost.amount, context: member.context });
}

/** An agent leaves "plan" by itself once its plan is approved, and must not wake from parking in it again. */
function followMode(member: Member, mode: string): void {
  const { agent } = member;
  member.mode = mode;
  if (member.phase === 'running' && agent.mode !== undefined && agent.mode !== mode)
    member.note({ kind: 'mode', key: agent.key, mode });
}
