import { viewOfChoices } from './choices';
import { hasChildAtWork, superiorOf } from './hierarchy';
import type { Member } from './member';
import type { Org } from './org';
import type { AgentRecord } from './state';
import type { AgentView, Health, Hold } from './view';

const HEALTH_OF_HOLD: Record<Hold['kind'], Health> = {
  missing: 'error',
  crashed: 'error',
  failed: 'error',
  'sign-in': 'waiting',
  limited: 'limited',
  interrupted: 'waiting',
  paused: 'waiting',
};

export function healthOf({
  agent,
  phase,
  questions,
  session,
  diagnosis,
}: Pick<Member, 'agent' | 'diagnosis' | 'phase' | 'questions' | 'session'>): Health {
  if (agent.killed) return 'parked';
  if (questions > 0 || phase === 'signing-in') return 'waiting';
  if (phase === 'landing') return 'running';
  if (phase !== 'idle') return diagnosis.health ?? phase;
  if (agent.hold) return HEALTH_OF_HOLD[agent.hold.kind];
  if (diagnosis.health) return diagnosis.health;
  if (agent.mailbox.length > 0) return 'queued';
  return session.conversation || !agent.used ? 'idle' : 'parked';
}

function unansweredMessages({ mailbox }: AgentRecord): string[] {
  return mailbox
    .filter(({ mail, stage }) => stage !== 'waiting' && mail.from.kind === 'user' && mail.purpose === 'message')
    .map(({ mail }) => mail.id);
}

/** What an agent waits for while its change is offered. */
export function landingActivity({ change }: Pick<Member, 'change'>): string {
  return (change?.status === 'verifying' ? change.reason?.replace(/\.$/, '') : undefined) ?? 'Verifying';
}

export function viewOf(
  org: Pick<Org, 'backends' | 'blockerFor' | 'eaStateOf' | 'member' | 'state'>,
  agent: AgentRecord,
): AgentView {
  const member = org.member(agent);
  const { key, name, parent, model, task, status, killed, used, hold, run, ea, project } = agent;
  const backend = org.backends.backendOf(agent);
  const superior = superiorOf(org.state, agent);
  const health = healthOf(member);
  const blocker = health === 'queued' && !member.busy ? org.blockerFor(agent) : undefined;
  return {
    ...{ key, name, parent, model, task, status, killed, used, hold, run, ea, project, backend },
    title: parent === undefined && org.state.eaStates.size > 1 ? org.eaStateOf(agent).name : undefined,
    quietSince: member.diagnosis.quiet && member.lastActive,
    symptom: member.diagnosis.symptom,
    thread: agent.thread,
    reportsTo: superior?.ownThread === undefined ? undefined : superior.key,
    ownThread: agent.ownThread,
    threadTitle: agent.threadTitle,
    inTerminal: member.inTerminal,
    backendLabel: member.session.knownBackend?.label ?? backend,
    workdir: member.workdir,
    sandbox: member.sandbox,
    ...(member.isRemote && { isRemote: true }),
    runner: member.runner,
    health,
    blockedBy: blocker && (blocker.budget ? 'budget' : 'settings'),
    activity:
      member.phase === 'running'
        ? member.chat.activity
        : member.phase === 'landing'
          ? landingActivity(member)
          : undefined,
    change: agent.change,
    busy: member.busy && !killed,
    signingIn: member.phase === 'signing-in',
    delegating: !member.busy && hasChildAtWork(org.state, agent),
    queued: agent.mailbox.filter(({ stage }) => stage === 'waiting').map(({ mail }) => mail),
    failedMail: agent.hold && !member.busy ? unansweredMessages(agent) : undefined,
    spend: { ...agent.spend },
    context: member.session.conversation ? (member.context ?? agent.context) : agent.context,
    mode: member.mode ?? agent.mode,
    bestOf: agent.bestOf,
    ...viewOfChoices(member.choices.current),
    ...(member.session.conversation?.takesSteering && { canBeSteered: true }),
    hasTerminal: member.terminal.scrollback !== '',
  };
}
