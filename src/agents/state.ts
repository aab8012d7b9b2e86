import { isAssignment, type Envelope, type Mail } from '../chat/mail';
import type { Fold } from '../store/journal';
import { attemptAfter, wholeAnswer, type Attempt } from './attempt';
import { sumSpend } from './budget';
import { applyToEa, forgetThread, newEaState, type EaState } from './ea-state';
import { orgEvent, type OrgEvent, type TurnOutcome, type WorkerSpec } from './events';
import { hasFault, isEa, readerOf } from './hierarchy';
import { saveConversation, restoreConversation, type SavedConversation } from './saved-conversations';
import { followThreads, mailAmong, noteActivity, type Answer } from './threads';
import type { Hold, Spend } from './view';

/** The key of a folder's first EA, whose id is 0 too. */
const EA_KEY = 0;
export const EA_NAME = 'ea';

export const STOPPED = {
  kind: 'paused',
  message: 'You stopped it. What is queued waits until you resume it or send another message.',
} as const;

export interface AgentRecord extends Partial<WorkerSpec> {
  key: number;
  name: string;
  /** The id of its EA. */
  ea: number;
  /** It is the EA on this thread, with a conversation of its own. Its `parent` is the EA's root. */
  ownThread?: string;
  /** With `ownThread`: the start of the first message. */
  threadTitle?: string;
  children: number[];
  liveChildren: number[];
  killed: boolean;
  used: boolean;
  /** Mail stays here until the turn that delivered it has ended. */
  mailbox: Envelope[];
  /** The ids of the mail in the turn that has started and not ended. */
  turn?: string[];
  hold?: Hold;
  owesReport: boolean;
  /** It is on a task of its team. */
  isAssigned?: boolean;
  /** That of its last turn. */
  outcome?: TurnOutcome;
  /** Its latest, which that turn was part of. */
  attempt?: Attempt;
  /** That of its last turn on anything but scheduled events. */
  reply?: TurnOutcome;
  /** The retries that silent turns have used since its last report, or its last whole turn if it owes none. */
  silences?: number;
  /** Its parent has not heard of `attempt`. */
  unreported: boolean;
  /** It has finished in its worktree, and its change is yet to be offered. */
  unsettled?: boolean;
  /** What came of that, for its report. */
  verdict?: string;
  /** What Cadre has to tell it at its next turn. */
  notes?: string[];
  conversation?: string;
  /** It runs on a fallback. */
  handedOver?: boolean;
  overDefault?: string;
  status?: string;
  mode?: string;
  spend: Spend;
  costTotal?: number;
  context?: { used: number; size: number };
}

export interface OrgState {
  /** By `conversationKey`. */
  savedConversations: Map<string, SavedConversation>;
  agents: Map<number, AgentRecord>;
  /** Those that were not killed, oldest first. A folder may have thousands of others. */
  live: Set<AgentRecord>;
  /** The key of the first worker that was started for each goal. */
  firstWorkers: Map<string, number>;
  nextKey: number;
  /** By the id of their EA. */
  eaStates: Map<number, EaState>;
  activeEa: number;
  nextEa: number;
  /** The newest, oldest first. */
  answers: Answer[];
}

function newRecord(key: number, ea: number, spec: Partial<WorkerSpec> & { name: string }): AgentRecord {
  const flags = { killed: false, used: false, owesReport: false, unreported: false };
  return { ...spec, ...flags, key, ea, children: [], liveChildren: [], mailbox: [], spend: {} };
}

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
    if (purpose === 'task' && from.kind !== 'run') agent.owesReport = true;
  }
}

function acknowledge(agent: AgentRecord, ids: string[]): void {
  agent.mailbox = agent.mailbox.filter(({ mail }) => !ids.includes(mail.id));
}

function retire(agent: AgentRecord, { agents, live }: OrgState): void {
  const parent = live.delete(agent) ? agents.get(agent.parent ?? -1) : undefined;
  if (parent) parent.liveChildren = parent.liveChildren.filter((key) => key !== agent.key);
}

function admit(agent: AgentRecord, { agents, live }: OrgState): void {
  agents.set(agent.key, agent);
  live.add(agent);
}

function forgetConversation(agent: AgentRecord): void {
  agent.conversation = agent.costTotal = agent.context = undefined;
}

type Change<Kind> = (agent: AgentRecord, event: OrgEvent & { kind: Kind }, state: OrgState) => void;

/** What each event changes in the agent that it is about. `applyToEa` has the rest. */
const changes: { [Kind in OrgEvent['kind']]?: Change<Kind> } = {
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
  noted(agent, { text }) {
    if (!agent.notes?.includes(text)) agent.notes = [...(agent.notes ?? []), text];
  },
  delivered(agent) {
    agent.notes = undefined;
    advance(agent, 'delivered');
  },
  moved(agent, { workdir, change }, state) {
    saveConversation(agent, state);
    Object.assign(agent, { workdir, change });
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
      agent.mode = agent.model = agent.handedOver = undefined;
    }
    Object.assign(agent, { backend, overDefault });
  },
  handed_over(agent, { backend, overDefault, note }) {
    forgetConversation(agent);
    agent.mode = agent.model = agent.reasoningEffort = agent.hold = undefined;
    Object.assign(agent, { backend, overDefault, handedOver: true, notes: [...(agent.notes ?? []), note] });
  },
};

/** The agents that an event is about. */
export function keysOf(event: OrgEvent): number[] {
  return 'keys' in event ? event.keys : [event.key];
}

function applyChange<Kind extends OrgEvent['kind']>(
  state: OrgState,
  kind: Kind,
  event: OrgEvent & { kind: Kind },
  at: number,
): void {
  for (const key of keysOf(event)) {
    state.nextKey = Math.max(state.nextKey, key + 1);
    // Absent only if the line that spawned it is damaged.
    const agent = state.agents.get(key);
    if (!agent) continue;
    const eaState = state.eaStates.get(agent.ea);
    if (eaState) applyToEa(eaState, agent, event, at);
    followThreads(state, agent, event, at);
    changes[kind]?.(agent, event, state);
  }
}

function addEa(
  state: OrgState,
  { id, key, name, description }: Pick<EaState, 'id' | 'key' | 'name' | 'description'>,
): void {
  admit(newRecord(key, id, { name: EA_NAME }), state);
  state.eaStates.set(id, newEaState(id, key, name, description));
  state.nextEa = Math.max(state.nextEa, id + 1);
}

function addWorker(state: OrgState, key: number, spec: WorkerSpec): void {
  // If the line that made its parent is damaged, it hangs under the active EA.
  const parent = state.agents.get(spec.parent) ?? state.agents.get(state.eaStates.get(state.activeEa)?.key ?? EA_KEY);
  if (!parent) return;
  admit(newRecord(key, parent.ea, { ...spec, parent: parent.key }), state);
  parent.children.push(key);
  parent.liveChildren.push(key);
  if (spec.goal !== undefined && !state.agents.has(state.firstWorkers.get(spec.goal) ?? -1))
    state.firstWorkers.set(spec.goal, key);
}

function addThreadAgent(state: OrgState, event: OrgEvent & { kind: 'thread_opened' }): void {
  const { key, parent, thread, backend, overDefault, model, mode } = event;
  const root = state.agents.get(parent);
  if (!root) return;
  const record = newRecord(key, root.ea, { name: EA_NAME, parent, thread, backend, model });
  admit({ ...record, ownThread: thread, overDefault, mode }, state);
  state.eaStates.get(root.ea)?.threads.set(thread, key);
}

export const orgFold: Fold<OrgState, OrgEvent> = {
  name: 'org',
  event: orgEvent,
  initial() {
    const state: OrgState = {
      savedConversations: new Map(),
      agents: new Map(),
      live: new Set(),
      firstWorkers: new Map(),
      nextKey: EA_KEY + 1,
      eaStates: new Map(),
      activeEa: 0,
      nextEa: 0,
      answers: [],
    };
    addEa(state, { id: 0, key: EA_KEY, name: 'Default', description: '' });
    return state;
  },
  apply(state, event, at) {
    if (event.kind === 'ea_created') addEa(state, event);
    if (event.kind === 'thread_opened') addThreadAgent(state, event);
    if (event.kind === 'spawned') addWorker(state, event.key, event.spec);
    applyChange(state, event.kind, event, at);
  },
};
