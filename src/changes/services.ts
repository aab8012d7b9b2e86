import type { LiveSettings } from '../config/live-settings';
import type { Gate } from '../permissions/gate';
import type { Sandboxes } from '../sandbox/sandboxes';
import type { Fold, Ledger } from '../store/journal';
import type { Buffers } from '../system/agent-files';
import type { Environment, Processes } from '../system/child';
import type { Clock } from '../system/clock';

/** What the controller hands to landing. */
export interface LandingServices {
  folder: string;
  stateDir: string;
  settings: LiveSettings;
  processes: Processes;
  clock: Clock;
  sandboxes: Sandboxes;
  gate: Gate;
  /** A person will come by, so work that needs one waits instead of failing. */
  attended?: boolean;
  buffers: Buffers | undefined;
  /** The user's environment. `fresh` reads it again, for a program that may have been installed meanwhile. */
  environment(fresh?: boolean): Promise<Environment>;
  /** Another part of the folder's state. Call it once for each, while the controller is being made. */
  ledger<State, Event>(fold: Fold<State, Event>): Ledger<State, Event>;
  /** For a failure that has no caller to tell. */
  onError(error: unknown): void;
}

/** As much of that as running `setup` and `verify` needs. */
export type CommandServices = Pick<
  LandingServices,
  'stateDir' | 'settings' | 'processes' | 'clock' | 'environment' | 'onError'
>;
