import { shortfallOf } from '../../agents/attempt';
import type { OrgEvent } from '../../agents/events';
import { goalOf } from '../../agents/goal-of';
import { isEa, parentOf } from '../../agents/hierarchy';
import type { Org } from '../../agents/org';
import type { AgentRecord } from '../../agents/state';
import { TEXT_KEPT } from '../../changes/goals/goals';
import { MAIN_THREAD, type Goal } from '../../changes/goals/state';
import type { Mail } from '../../chat/mail';
import { headAndTail, oneLine } from '../../system/excerpt';
import { redact } from '../../system/redact';

/** Enters in each goal what is asked of its agents, and what they answer, spend, are denied and edit. */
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
      // A run counts for itself.
      if (
        goal &&
        (goal.run === undefined || org.teamRolesOver(agent).length === 0) &&
        Object.values(spend).some(Boolean)
      )
        changes.goals.note({ kind: 'spent', id: goal.id, spend });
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
    if (event.kind === 'turn_started') this.landingsBefore.set(agent, this.org.changes.state.landings.length);
    if (event.kind !== 'turn_ended') return;
    const goal = goalOf(this.org, agent);
    if (!goal || !this.answersFor(goal, agent)) return;
    const text = headAndTail(agent.reply?.answer ?? event.outcome.answer, TEXT_KEPT);
    this.org.changes.goals.note({ kind: 'answered', id: goal.id, text, error: shortfallOf(event.outcome) });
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
    if (from.kind === 'user' && purpose === 'message' && !isAside) goals.ask(goals.current(ea.ea, thread, text), text);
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
