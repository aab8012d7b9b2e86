import fs from 'node:fs/promises';
import type { Backend, BackendContext } from '../backends/contract';
import { sandboxIn, type WorktreeOrder } from '../changes/isolation/confined';
import { agentsGitOf } from '../changes/isolation/private-git';
import type { Worktree } from '../changes/worktree';
import type { PermissionQuestion } from '../permissions/action';
import type { Sandbox } from '../sandbox/sandbox';
import type { Sandboxes } from '../sandbox/sandboxes';
import { PRIVATE_DIR } from '../store/layout';
import { agentFiles, type Buffers } from '../system/agent-files';
import type { Environment } from '../system/child';
import { isInside, realPath } from '../system/paths';
import type { AgentTerminal } from '../system/terminal/agent-terminal';
import { withAbsolutePath } from '../system/variables';
import type { SandboxStatus } from './view';

/** The kinds of an agent's own tools that act in its process. Any other may be a server's, which can act anywhere. */
const OWN_TOOLS = ['fetch', 'search', 'think'];

export interface Confines extends Pick<WorktreeOrder, 'ask' | 'services'> {
  worktree: Worktree;
  port: number;
  sandboxes: Sandboxes;
  terminal: AgentTerminal;
  /** The environment outside any worktree. */
  usersEnv: Environment;
  /** The variables that make a `cadre` command act as this agent. */
  identity: Environment;
  /** The folders among Cadre's state that it reads, besides its own. */
  read: string[];
  needsNoQuestions: boolean;
  buffers?: Buffers;
}

/** Whether this machine can confine an agent on this backend. */
export async function abilityToConfine(backend: Backend | undefined, sandboxes: Sandboxes): Promise<SandboxStatus> {
  if (!backend?.needsInSandbox)
    return { isConfined: false, reason: `The backend ${backend?.label ?? ''} declares no sandbox.` };
  const missing = await sandboxes.whyNot();
  return missing ? { isConfined: false, ...missing } : { isConfined: true };
}

/** Starts an agent's sandbox, and gives the context that leads into it. */
export async function confineIn(
  confines: Confines,
  backend: Backend,
  context: BackendContext,
): Promise<{ sandbox?: Sandbox; context: BackendContext }> {
  if (!backend.needsInSandbox) return { context };
  const { worktree, port, identity, ask, services = {} } = confines;
  const read = [context.stateDir, ...confines.read];
  await Promise.all(read.map((folder) => fs.mkdir(folder, PRIVATE_DIR)));
  const needs = await backend.needsInSandbox(context);
  const sandbox = await sandboxIn(worktree, agentsGitOf(worktree), confines.sandboxes, {
    ...{ ...needs, port, services, ask },
    outside: context.env,
    keys: [...Object.keys(identity), ...(needs.keys ?? [])],
    read: [...read, ...(needs.read ?? [])],
  });
  const addresses = Object.fromEntries(Object.entries(sandbox.env).filter(([name]) => name in services));
  const isConfined = ({ action, toolKind = '' }: PermissionQuestion): boolean =>
    action.kind !== 'tool' || OWN_TOOLS.includes(toolKind);
  return {
    sandbox,
    context: {
      ...context,
      // The worktree's own PATH leads to programs that the agent can replace.
      env: { ...withAbsolutePath(confines.usersEnv), ...identity, PORT: String(port) },
      mcp: context.mcp && { ...context.mcp, env: { ...context.mcp.env, ...addresses } },
      needsNoQuestions: confines.needsNoQuestions,
      sandbox: {
        env: sandbox.env,
        temporary: sandbox.temporary,
        files: agentFiles(buffersIn(worktree.root, confines.buffers), sandbox.disk),
        terminal: confines.terminal.through(sandbox),
        spawn: (launch) => sandbox.spawn(launch),
        askPermission: (question, signal) =>
          context.askPermission({ ...question, isConfined: isConfined(question) }, signal),
      },
    },
  };
}

function buffersIn(root: string, buffers: Buffers | undefined): Buffers | undefined {
  return (
    buffers && {
      unsavedText: (file) => (isInside(root, realPath(file)) ? buffers.unsavedText(file) : undefined),
      replace: (file, text) => buffers.replace(file, text),
    }
  );
}
