import { shortfallOf } from '../../agents/attempt';
import type { OrgEvent } from '../../agents/events';
import { overrunOf } from '../../agents/goal-budget';
import { goalOf } from '../../agents/goal-of';
import { isEa, parentOf } from '../../agents/hierarchy';
import type { Org } from '../../agents/org';
import type { AgentRecord } from '../../agents/state';
import { HEADING } from '../../agents/threads';
import { TEXT_KEPT } from '../../changes/goals/goals';
import { MAIN_THREAD, type Goal } from '../../changes/goals/state';
import { isClosed } from '../../changes/state';
import type { Mail } from '../../chat/mail';
import { headAndTail, oneLine } from '../../system/excerpt';
import { redact } from '../../system/redact';
import { placeOf } from '../slack/state';

/** Records in each goal what its agents are asked, and what they answer, spend, edit and are denied. */
export function trackGoals(org: Org): void {
  new GoalTracker(org).start();
}

class GoalTracker {
  /** How many landings there had been when each agent's latest turn began. */
  private readonly landingsBefore = new WeakMap<AgentRecord, number>();

  constructor(private readonly org: Org) {}

  start(): void {
    const { org } = this;
    const { changes } = org;
    org.onRecorded.on((event) => this.follow(event));
    org.onSpend.on(({ agent, spend }) => {
      const goal = goalOf(org, agent);
      if (goal && Object.values(spend).some(Boolean))
        changes.goals.note({ kind: 'spent', id: goal.id, spend, agent: agent.key });
    });
    org.onDenied.on(({ agent, title, ruling }) => {
      const denial = {
        agent: agent.name,
        title: oneLine(redact(title), 200),
        reason: oneLine(redact(ruling.reason), 500),
      };
      const goal = goalOf(org, agent);
      if (goal) changes.goals.note({ kind: 'denied', id: goal.id, denial });
    });
    org.onCheckoutEdited.on(({ agent, from, to }) => changes.inBackground(() => this.noteEdits(agent, from, to)));
  }

  private follow(event: OrgEvent): void {
    const agent = 'key' in event ? this.org.state.agents.get(event.key) : undefined;
    if (!agent) return;
    if (event.kind === 'mailed' && isEa(agent)) this.noteRequest(agent, event.mail);
    if ((event.kind === 'mailed' || event.kind === 'fired') && event.mail) this.renewChatBudget(agent, event.mail);
    if (event.kind === 'turn_started') this.landingsBefore.set(agent, this.org.changes.state.landings.length);
    if (event.kind !== 'turn_ended') return;
    const goal = goalOf(this.org, agent);
    if (!goal) return;
    const { goals } = this.org.changes;
    this.noteWorker(goal, agent);
    if (this.answersFor(goal, agent)) {
      const text = headAndTail(agent.reply?.answer ?? event.outcome.answer, TEXT_KEPT);
      goals.note({ kind: 'answered', id: goal.id, text, error: shortfallOf(event.outcome) });
    } else if (agent.owesReport) goals.note({ kind: 'worked', id: goal.id });
  }

  /** An agent that reports nothing at all makes the goal's cost partial too. A command has no cost to report. */
  private noteWorker({ id, reportsCost }: Goal, agent: AgentRecord): void {
    const { org } = this;
    if (agent.key in reportsCost || agent.spend.costUsd !== undefined) return;
    if (!org.member(agent).session.knownBackend?.runsCommand)
      org.changes.goals.note({ kind: 'spent', id, spend: {}, agent: agent.key });
  }

  /**
   * An EA's own chat can hold one goal for months. So while that has no open change, each thing that the user asks has a
   * whole budget. A budget that is spent stays so until the user says to go on.
   */
  private renewChatBudget(reader: AgentRecord, { from, isAside, thread }: Mail): void {
    const { changes, services } = this.org;
    const isInChat = reader.parent === undefined && thread === undefined && from.kind === 'user' && !isAside;
    const goal = isInChat ? changes.goals.latestOn(reader.ea, MAIN_THREAD) : undefined;
    if (!goal || !Object.values(goal.spend).some(Boolean) || overrunOf(goal, services.settings)) return;
    if (changes.goals.changesOf(goal).every(isClosed)) changes.goals.note({ kind: 'budget_renewed', id: goal.id });
  }

  /** Whether an agent's last words are the summary of a goal: those of an EA, or of a worker that was started from outside. */
  private answersFor({ id, thread, run }: Goal, agent: AgentRecord): boolean {
    const isTop = parentOf(this.org.state, agent)?.parent === undefined;
    return isEa(agent) || (thread === undefined && run === undefined && agent.goal === id && isTop);
  }

  private noteRequest(
    ea: AgentRecord,
    { from, purpose, isAside, text, thread = ea.ownThread ?? MAIN_THREAD }: Mail,
  ): void {
    const { goals } = this.org.changes;
    if (from.kind !== 'user' || purpose !== 'message' || isAside) return;
    // The first line of mail from Slack only says who wrote it, and would become the goal's name.
    const request = placeOf(thread) ? text.replace(HEADING, '') : text;
    goals.ask(goals.current(ea.ea, thread, request), request);
  }

  /** A change that has landed during the turn is no edit of the agent's. */
  private async noteEdits(agent: AgentRecord, from: string, to: string): Promise<void> {
    const { changes } = this.org;
    const goal = goalOf(this.org, agent);
    if (!goal || goal.run !== undefined) return;
    const { aside } = (await changes.shared()).repository;
    const landings = changes.state.landings.slice(this.landingsBefore.get(agent) ?? Infinity);
    const landed = await Promise.all(landings.map(({ commit }) => aside.changedPaths(`${commit}^`, commit)));
    const known = new Set([...landed.flat(), ...goal.edits]);
    const files = (await aside.changedPaths(from, to)).filter((file) => !known.has(file));
    if (files.length > 0) await changes.goals.record({ kind: 'edited', id: goal.id, files });
  }
}
