import type { ComputerSettings } from '../config/computer';
import type { Decision, Grant, PermissionQuestion } from '../permissions/action';
import type { Files } from '../system/agent-files';
import type { Child, Environment, Launch } from '../system/child';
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
  files: Files;
  terminal: Terminal;
  spawn(launch: Launch): Promise<Child>;
  askPermission(question: PermissionQuestion, signal: AbortSignal): Promise<Decision>;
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
