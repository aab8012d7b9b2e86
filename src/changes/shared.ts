import type { Confiner } from './confiner';
import type { LandingEvent } from './events';
import type { Goals } from './goals/goals';
import type { MergeQueue } from './queue/queue';
import type { Repairs } from './repairs';
import type { Repository } from './repository';
import type { LandingServices } from './services';
import type { Change, LandingState } from './state';
import type { Failure, Verifier } from './verifier';
import type { ChangeWorkspace } from './workspace';

/** What the work on every change in one repository shares. */
export interface Shared {
  repository: Repository;
  services: LandingServices;
  state: LandingState;
  queue: MergeQueue;
  verifier: Verifier;
  confiner: Confiner;
  repairs: Repairs;
  goals: Goals;
  isUnsaved: (file: string) => boolean;
  workspaceOf(change: Change): Promise<ChangeWorkspace>;
  record(event: LandingEvent): Promise<void>;
  /** The base that a change began from, or is to land on, was tested by itself. */
  onBaseChecked(change: Change, tip: string, failure: Failure | undefined): void;
}
