import path from 'node:path';
import { unlessAborted } from '../system/abort';
import { messageOf } from '../system/errors';
import { isInside, realPath } from '../system/paths';
import type { Decision, PermissionQuestion } from './action';

export interface PermissionPrompt {
  title: string;
  /** ACP's kind of tool: `execute`, `edit`, `read`, `fetch`, `other` and so on. */
  kind: string;
  /** The kinds of answer on offer, such as `allow_once` and `reject_once`. */
  optionKinds: string[];
}

/** A program's own judgement. True allows. */
export type PermissionFunction = (request: PermissionPrompt) => boolean | Promise<boolean>;

const TOOL_KINDS = {
  command: 'execute',
  edit: 'edit',
  read: 'read',
  workdir: 'other',
  host: 'fetch',
  budget: 'other',
  question: 'other',
  push: 'other',
  tool: 'other',
};

/** A function that throws has denied. One that never answers does not outlast `signal`. */
export async function consult(
  permission: PermissionFunction,
  { title, action, toolKind, optionKinds = ['allow_once', 'reject_once'] }: PermissionQuestion,
  signal: AbortSignal,
): Promise<Decision> {
  try {
    const asking = permission({ title, kind: toolKind ?? TOOL_KINDS[action.kind], optionKinds });
    // From plain JavaScript, an answer such as "reject" must not pass for a yes.
    const answer: unknown = await unlessAborted(Promise.resolve(asking), signal);
    if (answer === true) return { allowed: true };
    const reason = answer ? 'The permission function must return true or false.' : 'The permission function denied it.';
    return { allowed: false, reason };
  } catch (error) {
    return { allowed: false, reason: `The permission function failed: ${messageOf(error)}` };
  }
}

/** Cadre itself reading or editing for an agent, rather than the agent asking to, and within the agent's folder. */
export function isOwnDoing({ action, toolKind }: PermissionQuestion, kind: 'read' | 'edit', folder: string): boolean {
  const inside = (file: string): boolean => isInside(realPath(path.resolve(folder)), realPath(file));
  return action.kind === kind && toolKind === undefined && action.paths.length > 0 && action.paths.every(inside);
}
