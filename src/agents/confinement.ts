import type { Backend, BackendContext } from '../backends/contract';
import { refreshAgentsGit } from '../changes/isolation/agents-git';
import { branchOf } from '../changes/state';
import { loopbackPortsIn } from '../sandbox/hosts';
import type { Sandbox } from '../sandbox/sandbox';
import { askAboutHost } from './asking';
import { abilityToConfine, confineIn, type Confines } from './confine';
import { chainOfCommand } from './hierarchy';
import type { Member } from './member';
import { needsNoQuestions, wantsSandbox } from './policy';
import type { AgentRecord } from './state';
import type { SandboxStatus } from './view';

/**
 * Not if its mode has no sandbox, or if it is a plain command or a terminal, which run as the user set them up. A command that
 * reviews or judges is confined all the same, because it may run code that an agent has written.
 */
export function shouldBeConfined(member: Member): boolean {
  const backend = member.session.knownBackend;
  return !(backend?.runsCommand && !member.agent.referee) && !backend?.typesInto && wantsSandbox(member);
}

/** For a turn on this machine. Nothing unless it should be confined. */
export async function sandboxStatusOf(member: Member): Promise<SandboxStatus | undefined> {
  if (!shouldBeConfined(member)) return undefined;
  if (!member.workplace) return { isConfined: false, reason: 'It works in your own folder.' };
  return abilityToConfine(member.session.knownBackend, member.org.services.sandboxes);
}

/** Whether it would obey files that a sandboxed agent has written, and no person has let it run outside a sandbox. */
export function mustBeConfined(member: Member): boolean {
  const { org, agent } = member;
  // A terminal agent's command has already been through the permission check.
  if (member.mayRunOutside || agent.command !== undefined) return false;
  const isConfined = (other: AgentRecord): boolean =>
    (other !== agent || agent.referee !== undefined) && org.member(other).workplace?.confinement !== undefined;
  return chainOfCommand(org.state, agent).some(isConfined) && wantsSandbox(member);
}

/** Refuses unless a person lets an agent that was started from a sandbox run outside one, where it would obey that sandbox's files. */
export async function requireLeaveToRunOutside(member: Member, signal: AbortSignal): Promise<void> {
  const { agent, session } = member;
  // A runner confines an agent or declines its turn.
  const isConfined = member.isRemote ? shouldBeConfined(member) : member.sandbox?.isConfined;
  if (isConfined || !mustBeConfined(member)) return;
  const label = session.knownBackend?.label ?? agent.name;
  const needsConsent = `A sandboxed agent has ${agent.referee ? 'written its files' : 'started it'}, and ${label} cannot run in the sandbox.`;
  const action = { kind: 'tool', name: `${label} outside the sandbox`, needsConsent } as const;
  await member.require({ title: `Run ${label} outside the sandbox`, action }, signal);
  member.mayRunOutside = true;
}

/** Starts a confined agent's sandbox, and gives the context that leads into it. */
export async function confine(
  member: Member,
  backend: Backend,
  context: BackendContext,
): Promise<{ sandbox?: Sandbox; context: BackendContext }> {
  const { org, workplace, session, terminal } = member;
  if (!member.sandbox?.isConfined || !workplace) return { context };
  const { services } = org;
  const confines: Confines = {
    worktree: (await org.changes.workspaceOf(workplace)).worktree,
    port: workplace.port,
    sandboxes: services.sandboxes,
    terminal,
    usersEnv: await services.environment(),
    identity: services.access(session.token).identity,
    services: services.servicesFor(session.token),
    read: [member.images.folder],
    needsNoQuestions: needsNoQuestions(member),
    buffers: services.buffers,
    ask: (host) => askAboutHost(member, workplace, host),
  };
  return confineIn(confines, backend, context);
}

/** All that is fixed when a sandbox starts. */
export function confinementKey(member: Member): string {
  const { settings, gate } = member.org.services;
  const { allowedHosts, ...rest } = settings.current.sandbox;
  return JSON.stringify([rest, loopbackPortsIn([...allowedHosts, ...gate.grantedHosts]), needsNoQuestions(member)]);
}

/** Call it before each turn of a confined agent. */
export async function prepareSandbox({ org, workplace }: Member, sandbox: Sandbox): Promise<void> {
  if (workplace)
    await refreshAgentsGit((await org.changes.workspaceOf(workplace)).worktree, branchOf(workplace), sandbox);
}
