import type { Overview } from '../agents/overview';
import type { AgentView } from '../agents/view';
import type { Entry } from '../chat/entry';
import type { Problem } from '../config/problem';
import type { SlackMessage } from '../ea/slack/outbox';
import type { PermissionRequest } from '../permissions/action';
import type { Ruling } from '../permissions/gate';
import type { TranscriptPage, TranscriptRecord } from '../store/transcript-record';
import type { RunMessage, RunSummary } from '../teams/view';

/** What a view can subscribe to. Each topic sends a `snapshot` first, which replaces whatever the view held. */
export interface Topics {
  org: {
    input: {
      /** A person behind this subscription answers permission requests. */
      attending?: boolean;
      /** The snapshot leaves out the runs that ended before this time, their members, and past threads. */
      since?: number;
    };
    message: OrgMessage;
  };
  run: { input: { id: string }; message: RunMessage };
  transcript: { input: { agent: number }; message: TranscriptMessage };
  terminal: { input: { agent: number }; message: { kind: 'snapshot' | 'output'; data: string } };
  slack: { input: Record<string, never>; message: SlackMessage };
}

export type OrgMessage =
  | {
      kind: 'snapshot';
      agents: AgentView[];
      requests: PermissionRequest[];
      problems: Problem[];
      runs: RunSummary[];
      overview: Overview;
    }
  | { kind: 'overview'; overview: Overview }
  /** A run that is new or changed. A snapshot has those that are active or still have members in the tree. */
  | { kind: 'run'; run: RunSummary }
  /** Agents that are new or changed, and the keys of those that were dismissed. */
  | { kind: 'agents'; changed: AgentView[]; removed: number[] }
  | { kind: 'request'; request: PermissionRequest }
  | { kind: 'answered'; id: string; ruling: Ruling }
  | { kind: 'problems'; problems: Problem[] };

/** The snapshot is the newest page. A record may name an entry that the view does not hold; it ignores those. */
export type TranscriptMessage =
  { kind: 'snapshot'; page: TranscriptPage<Entry> } | { kind: 'records'; records: TranscriptRecord<Entry>[] };
