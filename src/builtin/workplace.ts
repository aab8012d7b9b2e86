import type { ComputerSettings } from '../config/computer';
import type { Decision, Grant, PermissionQuestion } from '../permissions/action';
import type { SecretStore } from '../store/secrets';
import type { Files } from '../system/agent-files';
import type { Child, Environment, Launch } from '../system/child';
import type { Clock } from '../system/clock';
import type { Terminal } from '../system/terminal/agent-terminal';

/** Where one agent works, and its ways of acting there. */
export interface Workplace {
  cwd: string;
  /** Without it, the folder is not trusted and the desktop is off. */
  workspace?: Workspace;
  /** The user's environment, with this agent's token. */
  env: Environment;
  /** A private folder for files that are made for this agent. It may not exist yet. */
  stateDir: string;
  /** Where sign-ins to MCP servers are kept. Without it there are none. */
  secrets?: SecretStore;
  /** Times its waits. Default: the system's. */
  clock?: Clock;
  files: Files;
  terminal: Terminal;
  spawn(launch: Launch): Promise<Child>;
  askPermission(question: PermissionQuestion, signal: AbortSignal): Promise<Decision>;
  /** For a confined agent: the same ways of acting, in its sandbox. Those above act outside it, and so need permission. */
  sandbox?: Pick<Workplace, 'env' | 'files' | 'terminal' | 'spawn' | 'askPermission'> & { temporary: string };
}

/** The workplace for whatever an agent's own code or commands can steer. That is its sandbox, if it has one. */
export function inside<Place extends Workplace>(workplace: Place): Place {
  return workplace.sandbox ? { ...workplace, ...workplace.sandbox } : workplace;
}

/** The folder that an agent belongs to. Each answer is as of now. */
export interface Workspace {
  /** An agent's `cwd` may be elsewhere. */
  folder: string;
  /** What stands for `folder` in the agent's worktree, if it has one. */
  worktree?: string;
  trusted(): boolean;
  /** What people have answered with "always". */
  grants(): readonly Grant[];
  computer(): ComputerSettings;
}
