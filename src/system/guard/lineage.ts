import type { ProcessEntry } from './process-table';
import type { Root } from './protocol';

/** What is known of a tree from earlier looks at the process table. */
export interface Lineage {
  tag: string;
  root?: Root;
  /** Start times, by pid. */
  members: ReadonlyMap<number, number>;
  /** Sessions that a member began. Only its descendants can be in one. */
  sessions: ReadonlySet<number>;
}

/** The tree as it is now: whoever has its tag or was in it before, their children, and their sessions. */
export function trace(known: Lineage, table: ProcessEntry[]): Lineage {
  // A session leader that is still alive must itself belong to the tree, since its pid may have been reused by another
  // process.
  const sessions = new Set([...known.sessions].filter((id) => !table.some((entry) => entry.pid === id)));
  const members = new Map<number, number>();
  const belongs = (entry: ProcessEntry): boolean =>
    (known.root?.running === true && entry.pid === known.root.pid) ||
    known.members.get(entry.pid) === entry.started ||
    entry.tags.includes(known.tag) ||
    members.has(entry.parent) ||
    sessions.has(entry.session);

  const inhabited = new Set<number>();
  for (let size = -1; size < members.size;) {
    size = members.size;
    for (const entry of table) {
      if (members.has(entry.pid) || !belongs(entry)) continue;
      members.set(entry.pid, entry.started);
      inhabited.add(entry.session);
      if (entry.session === entry.pid) sessions.add(entry.pid);
    }
  }
  return { ...known, members, sessions: new Set([...sessions].filter((id) => inhabited.has(id))) };
}
