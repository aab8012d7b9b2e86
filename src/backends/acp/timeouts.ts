export interface Timeouts {
  /** For the answer to any request but a prompt or a sign-in. */
  answerMs: number;
  /** For the first answer of an agent that may have to be downloaded. */
  downloadMs: number;
  /** For a turn to end once it was cancelled. */
  cancelMs: number;
  /** For a preset to list Cadre's tools before its first prompt. */
  mcpMs: number;
  /** For any other agent to list them after its first turn. */
  mcpGraceMs: number;
}

export const DEFAULT_TIMEOUTS: Timeouts = {
  answerMs: 90_000,
  downloadMs: 600_000,
  cancelMs: 3_000,
  mcpMs: 30_000,
  mcpGraceMs: 2_000,
};
