import fs from 'node:fs/promises';
import type { Backend, BackendContext } from '../backends/contract';
import { refreshAgentsGit } from '../changes/isolation/agents-git';
import { sandboxIn } from '../changes/isolation/confined';
import { agentsGitOf } from '../changes/isolation/private-git';
import { branchOf } from '../changes/state';
import type { PermissionQuestion } from '../permissions/action';
import { loopbackPortsIn } from '../sandbox/hosts';
import type { Sandbox } from '../sandbox/sandbox';
import { PRIVATE_DIR } from '../store/layout';
import { agentFiles, type Buffers } from '../system/agent-files';
import { isInside, realPath } from '../system/paths';
import { withAbsolutePath } from '../system/variables';
import { askAboutHost } from './asking';
import { chainOfCommand } from './hierarchy';
import type { Member } from './member';
import { needsNoQuestions, wantsSandbox } from './policy';
import type { AgentRecord } from './state';
import type { SandboxStatus } from './view';

/** The kinds of an agent's own tools that act in its process. Any other may be a server's, which can act anywhere. */
const OWN_TOOLS = ['fetch', 'search', 'think'];

/**
 * Nothing if its mode has no sandbox, or if it is a plain command or a terminal, which run as the user set them up. A command that
 * reviews or judges is confined all the same, because it may run code that an agent has written.
 */
export async function sandboxStatusOf(member: Member): Promise<SandboxStatus | undefined> {
  const backend = member.session.knownBackend;
  if ((backend?.runsCommand && !member.agent.referee) || backend?.typesInto || !wantsSandbox(member)) return undefined;
  if (!member.workplace) return { isConfined: false, reason: 'It works in your own folder.' };
  if (!backend?.needsInSandbox)
    return { isConfined: false, reason: `The backend ${backend?.label ?? ''} declares no sandbox.` };
  const missing = await member.org.services.sandboxes.whyNot();
  return missing ? { isConfined: false, ...missing } : { isConfined: true };
}

/** Refuses unless a person lets an agent that was started from a sandbox run outside one, where it would obey that sandbox's files. */
export async function requireLeaveToRunOutside(member: Member, signal: AbortSignal): Promise<void> {
  const { org, agent, session } = member;
  // The command of a terminal has been to the gate already.
  if (member.mayRunOutside || member.sandbox?.isConfined || agent.command !== undefined) return;
  const isConfined = (other: AgentRecord): boolean =>
    (other !== agent || agent.referee !== undefined) && org.member(other).workplace?.confinement !== undefined;
  if (!chainOfCommand(org.state, agent).some(isConfined) || !wantsSandbox(member)) return;
  const label = session.knownBackend?.label ?? agent.name;
  const needsConsent = `A sandboxed agent has ${agent.referee ? 'written its files' : 'started it'}, and ${label} cannot be confined.`;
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
  if (!member.sandbox?.isConfined || !workplace || !backend.needsInSandbox) return { context };
  const { services } = org;
  const { worktree } = await org.changes.workspaceOf(workplace);
  const { identity } = services.access(session.token);
  await Promise.all([context.stateDir, member.images.folder].map((folder) => fs.mkdir(folder, PRIVATE_DIR)));
  const needs = await backend.needsInSandbox(context);
  const sockets = services.servicesFor(session.token) ?? {};
  const sandbox = await sandboxIn(worktree, agentsGitOf(worktree), services.sandboxes, {
    ...needs,
    outside: context.env,
    keys: [...Object.keys(identity), ...(needs.keys ?? [])],
    read: [context.stateDir, member.images.folder, ...(needs.read ?? [])],
    port: workplace.port,
    services: sockets,
    ask: (host) => askAboutHost(member, workplace, host),
  });
  const addresses = Object.fromEntries(Object.entries(sandbox.env).filter(([name]) => name in sockets));
  const isConfined = ({ action, toolKind = '' }: PermissionQuestion): boolean =>
    action.kind !== 'tool' || OWN_TOOLS.includes(toolKind);
  return {
    sandbox,
    context: {
      ...context,
      // The worktree's own PATH leads to programs that the agent can replace.
      env: { ...withAbsolutePath(await services.environment()), ...identity, PORT: String(workplace.port) },
      mcp: context.mcp && { ...context.mcp, env: { ...context.mcp.env, ...addresses } },
      needsNoQuestions: needsNoQuestions(member),
      sandbox: {
        env: sandbox.env,
        temporary: sandbox.temporary,
        files: agentFiles(buffersIn(worktree.root, services.buffers), sandbox.disk),
        terminal: terminal.through(sandbox),
        spawn: (launch) => sandbox.spawn(launch),
        askPermission: (question, signal) =>
          context.askPermission({ ...question, isConfined: isConfined(question) }, signal),
      },
    },
  };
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

function buffersIn(root: string, buffers: Buffers | undefined): Buffers | undefined {
  return (
    buffers && {
      unsavedText: (file) => (isInside(root, realPath(file)) ? buffers.unsavedText(file) : undefined),
      replace: (file, text) => buffers.replace(file, text),
    }
  );
}
