/** Trouble with a folder's settings or stored state. While there is an `error`, no turn starts. */
export interface Problem {
  severity: 'warning' | 'error';
  message: string;
  file?: string;
  /** It is about the budget over all agents. */
  budget?: true;
  /** The id of the one EA that it concerns. */
  ea?: number;
  /** It is the watchdog's report, and this is the watchdog's key. */
  watchdog?: number;
}
