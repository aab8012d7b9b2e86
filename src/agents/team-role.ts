import type { Backend } from '../backends/contract';
import type { PermissionMode } from '../config/backends';
import type { Problem } from '../config/problem';
import type { PermissionFunction } from '../permissions/approver';
import type { Allowance, PortableBackend } from '../remote/protocol';
import type { Spend } from './view';

/** What a team run makes of a member, in place of a worker's named backend and prompt. It lasts as long as the run. */
export interface TeamRole {
  backend: Backend;
  /** The same for a runner. Absent if a program has made the backend. */
  portable?: PortableBackend;
  /** In place of `recovery.fallback`. */
  fallback?: string[];
  systemPrompt: string;
  /** Replaces `permissions.default`. A function judges whatever the rules do not deny. */
  permission?: PermissionMode | PermissionFunction;
  /** A person started the run, so the policies of the agents above it do not bind it. */
  answersToPerson: boolean;
  /** The team has a shared memory. */
  sharesMemory: boolean;
  /** Told at once of all that the member, or any agent under it, spends. */
  onSpend(spend: Spend): void;
  /** The run's budget, which holds back the member and all under it, if that is spent or `moreTokens` would spend it. */
  spentBudget(moreTokens: number): Problem | undefined;
  /** What is left of that budget. */
  allowance(): Allowance;
}
