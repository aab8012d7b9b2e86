import type { Exit, Launch, TreeMember } from '../child';

/** A tree is a started process with all its descendants. Its `tag` is unique on the machine. */
export type Request =
  /** The guard connects to `address` once for each of the child's standard streams. With none, it reports the output. */
  | { kind: 'spawn'; tag: string; launch: Launch; address?: string }
  /** Guards a tree that the client starts itself. Sent again when its root starts and when that exits. */
  | { kind: 'watch'; tag: string; root?: Root }
  /** Ends the tree once nothing but its root is left. */
  | { kind: 'release'; tag: string }
  /** Answered with `members`, in order. */
  | { kind: 'list'; tag: string }
  | { kind: 'end'; tag: string };

/** They travel in lists. */
export type Report =
  | { kind: 'ready' }
  | { kind: 'started'; tag: string; pid: number }
  | { kind: 'failed'; tag: string; message: string; code?: string }
  | { kind: 'output'; tag: string; stream: 'stdout' | 'stderr'; base64: string }
  /** There will be no more output. */
  | { kind: 'closed'; tag: string }
  | { kind: 'exited'; tag: string; exit: Exit }
  | { kind: 'members'; tag: string; members: TreeMember[] }
  /** No process of the tree is left. */
  | { kind: 'gone'; tag: string };

/** A tree's first process, which leads a session of its own. */
export interface Root {
  pid: number;
  running: boolean;
}

export const STREAMS = ['stdin', 'stdout', 'stderr'] as const;
export type StreamName = (typeof STREAMS)[number];

export const GREETING_BYTES = 48;

/** The first bytes on a stream's connection, which say whose it is. */
export function greeting(tag: string, stream: StreamName): string {
  return `${tag} ${stream}`.padEnd(GREETING_BYTES);
}
