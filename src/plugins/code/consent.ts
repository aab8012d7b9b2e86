import type { Workplace } from '../../agent/workplace';
import { UNKNOWN_COMMAND, type PermissionQuestion } from '../../permissions/action';
import { commandTitle } from './tools';

/** Throws the reason for a denial, which the model then reads as the call's result. */
export async function requirePermission(
  workplace: Workplace,
  question: PermissionQuestion,
  signal: AbortSignal,
): Promise<void> {
  const decision = await workplace.askPermission(question, signal);
  signal.throwIfAborted();
  if (!decision.allowed) throw new Error(`Permission denied: ${decision.reason}`);
}

export function commandQuestion(command: string, cwd: string): PermissionQuestion {
  return { title: commandTitle(command), action: { kind: 'command', command, cwd } };
}

/** For text that some program will interpret. It could run anything, so no allow rule and no "always" may cover it. */
export function opaqueQuestion(title: string, text: string, cwd: string): PermissionQuestion {
  return { title, action: { kind: 'command', command: UNKNOWN_COMMAND, cwd }, detail: text };
}
