import type { PermissionQuestion } from '../../permissions/action';
import type { Workplace } from '../workplace';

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
