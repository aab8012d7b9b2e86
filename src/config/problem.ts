/** Trouble with a folder's settings or stored state. While there is an `error`, no turn starts. */
export interface Problem {
  severity: 'warning' | 'error';
  message: string;
  file?: string;
  /** It is about the budget over all agents. */
  budget?: true;
  /** It is about a scheduled run that did not start. */
  missedRun?: true;
  /** The id of the one EA that it concerns. */
  ea?: number;
  /** It is the watchdog's report, and this is the watchdog's key. */
  watchdog?: number;
}

/** The views offer a fix for a problem that starts with the first of these, or that holds the second. */
export const SLACK_PROBLEM = 'Slack: ';
export const HOW_TO_STOP = 'Stop it with "Cadre: Stop Background Controller" or "cadre serve --stop"';
