import type { LandingEvent } from './events';
import type { MergeQueue } from './queue';
import type { Repository } from './repository';
import type { LandingServices } from './services';
import type { Change, LandingState } from './state';

/** What the work on every change in one repository shares. */
export interface Site {
  repository: Repository;
  services: LandingServices;
  state: LandingState;
  queue: MergeQueue;
  record(event: LandingEvent): Promise<void>;
  /** The base that a change began from, or is to land on, does not pass `verify`. */
  onBrokenBase(change: Change, tip: string, evidence: string): void;
}
