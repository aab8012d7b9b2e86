import { isAssignment, type Envelope, type Mail } from '../chat/mail';
import { attemptAfter, wholeAnswer } from './attempt';
import { sumSpend } from './budget';
import { forgetThread } from './ea-state';
import type { OrgEvent } from './events';
import { hasFault, isEa, readerOf } from './hierarchy';
import { saveConversation, restoreConversation } from './saved-conversations';
import { STOPPED, type AgentRecord, type OrgState } from './state';
import { mailAmong, noteActivity } from './threads';

/** A person's mail and a team's task lift any hold. Any other lifts all but a pause, which only a person may end, and a limit. */
function receive(state: OrgState, addressee: AgentRecord, mail: Mail): void {
  const agent = readerOf(state, addressee, mail.thread);
  if (agent.killed) return;
  const { ownThread: thread } = agent;
  agent.mailbox.push({ mail: thread === undefined ? mail : { ...mail, thread }, stage: 'waiting' });
  noteActivity(state, agent, [mail]);
  agent.used = true;
  if (isAssignment(mail)) agent.isAssigned = true;
  const isFromPerson = mail.from.kind === 'user' && mail.purpose !== 'event';
  if (isAssignment(mail) || isFromPerson || !outlastsMail(agent)) agent.hold = undefined;
}

function outlastsMail({ hold }: AgentRecord): boolean {
  return hold?.kind === 'paused' || hold?.kind === 'limited';
}

function advance(agent: AgentRecord, stage: Envelope['stage']): void {
  for (const envelope of agent.mailbox) {
    if (!agent.turn?.includes(envelope.mail.id)) continue;
    if (envelope.stage !== 'delivered') envelope.stage = stage;
    const { from, purpose } = envelope.mail;
    if (from.kind === 'agent' && from.key === agent.parent && !isEa(agent)) agent.owesReport = true;
    if (purpose === 'task' && !isAssignment(envelope.mail)) agent.owesReport = true;
  }
}

function acknowledge(agent: AgentRecord, ids: string[]): void {
  agent.mailbox = agent.mailbox.filter(({ mail }) => !ids.includes(mail.id));
}

function retire(agent: AgentRecord, { agents, live }: OrgState): void {
  const parent = live.delete(agent) ? agents.get(agent.parent ?? -1) : undefined;
  if (parent) parent.liveChildren = parent.liveChildren.filter((key) => key !== agent.key);
}

function forgetConversation(agent: AgentRecord): void {
  agent.conversation = agent.costTotal = agent.context = undefined;
}

type Transition<Kind> = (agent: AgentRecord, event: OrgEvent & { kind: Kind }, state: OrgState) => void;

/** What each event changes in the agent that it is about. `applyToEa` has the rest. */
export const transitions: { [Kind in OrgEvent['kind']]?: Transition<Kind> } = {
  mailed: (agent, { mail }, state) => receive(state, agent, mail),
  withdrawn(agent, { id }) {
    acknowledge(agent, [id]);
    // Nothing is left to try again, and no later mail may ever come to lift the hold.
    if (agent.mailbox.length === 0 && (hasFault(agent) || agent.hold?.message === STOPPED.message))
      agent.hold = undefined;
  },
  held: (agent, { hold }) => void (agent.hold = hold),
  released: (agent) => void (agent.hold = undefined),
  status: (agent, { status }) => void (agent.status = status),
  mode: (agent, { mode }) => void (agent.mode = mode),
  // An effort was chosen for the earlier model, and the new one may refuse it.
  model: (agent, { model }) => void Object.assign(agent, { model, reasoningEffort: undefined }),
  option: (agent, { id, value }) => void (agent.options = { ...agent.options, [id]: value }),
  best_of: (agent, { bestOf, judge }) => void Object.assign(agent, { bestOf, judge }),
  noted(agent, { text }) {
    if (!agent.notes?.includes(text)) agent.notes = [...(agent.notes ?? []), text];
  },
  delivered(agent) {
    agent.notes = undefined;
    advance(agent, 'delivered');
  },
  moved(agent, { workdir, change, runOn }, state) {
    saveConversation(agent, state);
    Object.assign(agent, { workdir, change, runOn });
    restoreConversation(agent, state);
  },
  settled(agent, { verdict, mail }, state) {
    Object.assign(agent, { unsettled: false, verdict });
    if (mail) receive(state, agent, mail);
  },
  ea_switched: (agent, _event, state) => void (state.activeEa = agent.ea),
  fired(agent, { mail, runsTeam }, state) {
    if (mail) receive(state, agent, mail);
    // An earlier occurrence is still there, perhaps after a failed turn. Each new one is worth another try.
    else if (!runsTeam && !outlastsMail(agent)) agent.hold = undefined;
  },
  spawned(agent, { mail, spent }, state) {
    restoreConversation(agent, state);
    agent.spend = spent ?? agent.spend;
    agent.used = true;
    if (mail) receive(state, agent, mail);
  },
  killed(agent, _event, state) {
    if (!agent.killed) saveConversation(agent, state);
    retire(agent, state);
    Object.assign(agent, {
      killed: true,
      unsettled: false,
      mailbox: [],
      turn: undefined,
      hold: undefined,
      owesReport: false,
    });
  },
  dismissed(agent, _event, state) {
    const { agents, eaStates } = state;
    retire(agent, state);
    agents.delete(agent.key);
    const eaState = eaStates.get(agent.ea);
    if (eaState && agent.ownThread !== undefined) forgetThread(eaState, agent.ownThread, agent.key);
    if (agent.parent === undefined) eaStates.delete(agent.ea);
    if (!eaStates.has(state.activeEa)) state.activeEa = Math.min(...eaStates.keys());
    const parent = agents.get(agent.parent ?? -1);
    if (parent) parent.children = parent.children.filter((key) => key !== agent.key);
  },
  halted(agent, { hold }, state) {
    agent.unreported = false;
    const expectsEvents = [...(state.eaStates.get(agent.ea)?.events.values() ?? [])].some(({ receiver, thread }) => {
      const addressee = state.agents.get(receiver);
      return addressee && readerOf(state, addressee, thread) === agent;
    });
    if (expectsEvents || agent.hold?.kind === 'limited') agent.hold = hold;
    else if (agent.mailbox.length > 0 || agent.unsettled) agent.hold ??= hold;
  },
  reported(agent, { mail, final }, state) {
    agent.unreported = false;
    agent.silences = undefined;
    if (final) agent.owesReport = false;
    const parent = state.agents.get(agent.parent ?? -1);
    if (parent) receive(state, parent, mail);
  },
  turn_started(agent, { mail }) {
    agent.turn = mail;
    advance(agent, 'taken');
  },
  steered(agent, { mail }) {
    agent.turn = [...(agent.turn ?? []), ...mail];
    advance(agent, 'delivered');
  },
  turn_ended(agent, { outcome, acknowledged }, state) {
    const batch = mailAmong(agent, agent.turn);
    noteActivity(state, agent, batch);
    if (batch.some(({ purpose }) => purpose !== 'event')) agent.reply = wholeAnswer(agent.reply, batch, outcome);
    const attempt = attemptAfter(agent, batch, outcome);
    acknowledge(agent, acknowledged);
    agent.verdict = undefined;
    agent.unsettled = agent.change !== undefined && agent.run === undefined && attempt.outcome === 'done';
    agent.turn = undefined;
    agent.outcome = outcome;
    agent.attempt = attempt;
    agent.unreported = true;
    agent.hold = outcome.fault ?? agent.hold;
    if (outcome.end === 'silent') agent.silences = (agent.silences ?? 0) + 1;
    else if (!agent.owesReport && outcome.fault?.kind !== 'limited') agent.silences = undefined;
  },
  // The run hears of a failure, and decides what follows.
  unassigned(agent) {
    agent.mailbox = agent.mailbox.filter(({ mail }) => !isAssignment(mail));
    agent.isAssigned = false;
    agent.hold = undefined;
  },
  conversation(agent, { id }) {
    if (id === undefined) forgetConversation(agent);
    else agent.conversation = id;
  },
  usage(agent, { tokens, costTotal, context }, state) {
    // An agent that was killed may count on from a lower total; what was spent stays spent.
    const costUsd = costTotal === undefined ? undefined : Math.max(0, costTotal - (agent.costTotal ?? 0));
    const more = { inputTokens: tokens?.input, outputTokens: tokens?.output, costUsd };
    agent.spend = sumSpend([agent.spend, more]);
    const eaState = state.eaStates.get(agent.ea);
    if (eaState) eaState.spent = sumSpend([eaState.spent, more]);
    agent.costTotal = costTotal ?? agent.costTotal;
    if (context) agent.context = context;
  },
  backend_chosen(agent, { backend, overDefault }) {
    // A thread's model may be named before any backend has been found.
    if (agent.backend !== undefined && backend !== agent.backend) {
      forgetConversation(agent);
      agent.mode = agent.model = agent.options = agent.handedOver = undefined;
    }
    Object.assign(agent, { backend, overDefault });
  },
  handed_over(agent, { backend, overDefault, note }) {
    forgetConversation(agent);
    agent.mode = agent.model = agent.options = agent.reasoningEffort = agent.hold = undefined;
    Object.assign(agent, { backend, overDefault, handedOver: true, notes: [...(agent.notes ?? []), note] });
  },
};
