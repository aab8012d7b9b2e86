import { randomUUID } from 'node:crypto';
import type { Attempt, Outcome } from '../agents/attempt';
import { freeName, isLive } from '../agents/hierarchy';
import type { Member } from '../agents/member';
import type { Org } from '../agents/org';
import type { Change } from '../changes/state';
import type { Mail } from '../chat/mail';
import { Refusal } from '../operations/refusal';
import type { TaskState } from './next-step';
import type { AgentTask, Return, Task } from './task';

/** What an agent works on when no team has assigned it anything. It comes as mail, and ends in a report to the parent. */
export class WorkerTask implements AgentTask {
  constructor(private readonly member: Member) {}

  get change(): Change | undefined {
    return this.member.change;
  }

  get state(): TaskState {
    const { unsettled = false, silences = 0 } = this.member.agent;
    const state = stateOf(this.member.org, this.change);
    return { ...state, retriesLeft: state.retriesLeft - silences, hasChange: unsettled };
  }

  get attempt(): Attempt | undefined {
    const { attempt, unsettled, owesReport, unreported } = this.member.agent;
    return unsettled || (owesReport && unreported) ? attempt : undefined;
  }

  sendBack(terms: Return): Promise<void> {
    const { org, change } = this.member;
    return change ? mailFeedback(org, change, terms) : Promise.resolve();
  }

  postpone(message: string): Promise<void> {
    const { member } = this;
    return member.record({ kind: 'held', keys: [member.agent.key], hold: { kind: 'interrupted', message } });
  }

  /** A verdict is stored first, since mail may have come meanwhile. The report follows when the agent is next at rest. */
  async finish(_outcome: Outcome, verdict?: string): Promise<void> {
    const { member, attempt } = this;
    const { org, agent } = member;
    if (verdict === undefined) {
      if (attempt) org.mailroom.sendReport(agent, attempt);
    } else if (agent.unsettled && member.phase === 'landing') {
      await member.record({ kind: 'settled', key: agent.key, verdict });
    }
  }
}

/** The task of a worker that has reported already, and may be gone. With `reportsAgain`, its parent hears of a repair. */
export function reportedTask(org: Org, change: Change, reportsAgain = false): Task {
  return {
    change,
    get state() {
      return stateOf(org, change);
    },
    sendBack: (terms) => mailFeedback(org, change, terms, reportsAgain ? 'task' : 'message'),
    finish: () => Promise.resolve(),
  };
}

function stateOf({ services }: Pick<Org, 'services'>, change: Change | undefined): TaskState {
  const retriesLeft = services.settings.current.landing.maxRetries - (change?.returns ?? 0);
  return { isSupervised: true, retriesLeft, isCommand: change?.byCommand ?? false, hasChange: true };
}

/** An author that has ended comes back for it. */
async function mailFeedback(
  org: Org,
  change: Change,
  { from, usesRetry, error = '', prepare }: Return,
  purpose: Mail['purpose'] = 'message',
): Promise<void> {
  const thread = org.changes.goals.find(change.goal)?.thread || undefined;
  const feedbackMail = (): Mail => ({ id: randomUUID(), from, purpose, text: change.feedback ?? '', thread });
  const agent = org.authorOf(change)?.agent;
  if (agent) {
    await prepare?.();
    // What it has found and done is still true after a conflict that was not its fault.
    const isAside = (from.kind === 'cadre' && !usesRetry && agent.unsettled) || undefined;
    const mail = { ...feedbackMail(), ...(agent.unsettled && { thread: agent.thread }), isAside };
    return org.record({ kind: 'settled', key: agent.key, verdict: error, mail });
  }
  const saved = org.state.savedConversations.get(change.id);
  if (!saved) throw new Refusal(`The author of ${change.id} is gone.`);
  const former = org.state.agents.get(saved.spec.parent);
  const parent = former && isLive(former) ? former : org.eaOf(change);
  org.checkRoom(parent, 1);
  const prepared = prepare?.();
  const spec = {
    ...saved.spec,
    name: freeName(saved.spec.name, org.liveNames(parent.ea)),
    parent: parent.key,
    goal: change.goal,
  };
  const mail = feedbackMail();
  await Promise.all([prepared, org.record({ kind: 'spawned', key: org.state.nextKey, spec, mail })]);
}
