import type { Answers, Field } from './form';
import type { WindowsShell } from './shell/windows-shells';

/** What an agent wants to do. Paths are absolute. */
export type Action =
  /** `command` is a line for `shell`, or else for Bash. `needsPerson` says why no rule can allow it. */
  | { kind: 'command'; command: string; cwd: string; shell?: WindowsShell; needsPerson?: string }
  /** Creating, changing, moving or deleting files. */
  | { kind: 'edit'; paths: string[] }
  | { kind: 'read'; paths: string[] }
  /** Starting a worker outside the workspace folder. */
  | { kind: 'workdir'; path: string }
  /** A connection from a sandbox. The name has a port unless that is 80 or 443. */
  | { kind: 'host'; name: string }
  /** Going on with a goal whose budget is spent. Cadre asks this, and no agent does. */
  | { kind: 'budget'; goal: string }
  /** Learning something from a person, who fills in the fields or opens the page. The title is the question. */
  | { kind: 'question'; fields: Field[]; url?: string }
  /** Pushing commits that a goal did not make. Cadre asks this too. */
  | { kind: 'push'; goal: string }
  /** Anything else, by a name that stays the same from call to call. */
  | {
      kind: 'tool';
      name: string;
      /** It cannot be undone, so a person decides each time. */
      needsPerson?: true;
      /** Why `auto-approve` does not cover it. A person decides, and may say "always". */
      needsConsent?: string;
    };

/** Running a line through `shellLaunch`. */
export function lineAction(command: string, cwd: string): Extract<Action, { kind: 'command' }> {
  return { kind: 'command', command, cwd, ...(process.platform === 'win32' && { shell: 'cmd' }) };
}

/**
 * Stands for a command that the agent did not spell out. To the gate it could be any program: no allow rule or
 * "always" covers it, and every deny rule might.
 */
export const UNKNOWN_COMMAND = '$UNKNOWN_COMMAND';

/** `oldText` is absent for a new file. The texts are the whole file or a fragment of it, as the agent chooses. */
export interface FileDiff {
  path: string;
  oldText?: string;
  newText: string;
}

export interface PermissionQuestion {
  title: string;
  action: Action;
  diffs?: FileDiff[];
  /** The tool's arguments as text, where the action does not say it all. */
  detail?: string;
  /** In ACP's words, for a permission function: the kind of tool, and the kinds of answer on offer. */
  toolKind?: string;
  optionKinds?: string[];
  /** The agent learns only yes or no from the answer, so the reason for a denial must reach it as mail. */
  losesReason?: boolean;
  /** It would happen inside the sandbox. Only Cadre sets this. */
  isConfined?: boolean;
}

/** `answers` are those to a `question`. */
export type Decision = { allowed: true; answers?: Answers } | { allowed: false; reason: string };

/** What "always" remembers, for the whole workspace folder. */
export type Grant =
  /** Exactly these words; `*` has no special meaning here. */
  | { kind: 'command'; words: string[] }
  /** Edits inside an agent's own folder. */
  | { kind: 'edits' }
  | { kind: 'tool' | 'host'; name: string };

/** A question that waits in the inbox for a person. */
export interface PermissionRequest extends PermissionQuestion {
  id: string;
  /** The key of the agent that asks. */
  agent: number;
  at: number;
  /** Why no rule settled it. */
  reason: string;
  /** What "always" would allow from now on, in words. Absent when this can be allowed only once. */
  always?: string;
}
