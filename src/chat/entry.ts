import type { PlanEntry, ToolCallStatus, ToolKind } from '@agentclientprotocol/sdk';
import type { ShownImage } from '../builtin/tool';
import type { FileDiff } from '../permissions/action';
import type { Mail } from './mail';

/** One item of an agent's chat. `text` is the part that grows while it streams. */
export type Entry = { at: number; text: string } & (
  | MailEntry
  | { kind: 'message' }
  | { kind: 'thought' }
  | ToolEntry
  | { kind: 'plan'; steps: PlanEntry[] }
  /** The outcome of a permission request; `text` is the reason for a denial. */
  | { kind: 'decision'; title: string; allowed: boolean; by: 'person' | 'rule'; isQuestion?: boolean }
  | SnapshotEntry
  | { kind: 'notice'; severity: 'info' | 'warning' | 'error' }
);

export interface MailEntry extends Pick<Mail, 'from' | 'purpose' | 'thread'> {
  kind: 'mail';
  attachments: { path: string; startLine?: number; endLine?: number }[];
  /** An earlier delivery was cut off. */
  repeated: boolean;
}

/** Its `text` is the tool's output. */
export interface ToolEntry {
  kind: 'tool';
  title: string;
  toolKind: ToolKind;
  /** `cancelled`: its turn ended before it did. */
  status: ToolCallStatus | 'cancelled';
  /** The command line, or else the arguments as JSON. */
  input: string;
  diffs: FileDiff[];
  images?: ShownImage[];
  locations: { path: string; line?: number }[];
}

/** The files at one moment, which `restore_snapshot` brings back. */
export interface SnapshotEntry {
  kind: 'snapshot';
  /** `restore`: as they were just before one. */
  moment: 'before' | 'after' | 'restore';
  tree: string;
  /** How many files the turn, or the restore, changed. */
  files: number;
  /** With `before`: the turn changed nothing, so there is nothing to go back from. */
  isIdle?: boolean;
  /** The change in whose worktree it was taken, and what that had caught up with. Absent: the workspace folder. */
  change?: string;
  onto?: string;
}
