import type { Confiner } from './confiner';
import type { LandingEvent } from './events';
import type { Goals } from './goals/goals';
import type { MergeQueue } from './queue/queue';
import type { Repairs } from './repairs';
import type { Repository } from './repository';
import type { LandingServices } from './services';
import type { Change, LandingState, Rules } from './state';
import type { Evidence, Failure, Verifier, Watcher } from './verifier';
import type { ChangeWorkspace } from './workspace';

/** Runs verifications on other machines. */
export interface RemoteTests {
  /** How many can run at once. */
  readonly slots: number;
  /** Gives nothing if the commit may not leave this machine. `allowsHost` decides on a host that a sandbox does not list. */
  verify(
    commit: string,
    rules: Rules,
    watcher: Watcher,
    allowsHost: (host: string, until: AbortSignal) => Promise<boolean>,
  ): Promise<Failure | Evidence | undefined>;
}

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
