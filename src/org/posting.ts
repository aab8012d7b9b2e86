import type { Backend } from '../backends/contract';
import type { PermissionMode } from '../config/backends';
import type { PermissionFunction } from '../permissions/approver';

/** What a team run makes of a member, in place of a worker's named backend and prompt. It lasts as long as the run. */
export interface Posting {
  backend: Backend;
  systemPrompt: string;
  /** Replaces `permissions.default`. A function judges whatever the rules do not deny. */
  permission?: PermissionMode | PermissionFunction;
  /** A person started the run, so the policies of the agents above it do not bind it. */
  answersToPerson: boolean;
}
