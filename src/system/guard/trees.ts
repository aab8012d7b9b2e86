import { spawnSync } from 'node:child_process';
import type { TreeMember } from '../child';
import { codeOf } from '../errors';
import { trace, type Lineage } from './lineage';
import { commandLineOf, processTable, type ProcessEntry } from './process-table';
import type { Root } from './protocol';
import { systemProgram } from './windows-processes';

const GRACE_MS = 2000;
/** A process of another user (sudo), or one stuck in the kernel, cannot be ended. */
const GIVE_UP_MS = 4500;
const SWEEP_MS = 10;
const CENSUS_MS = process.platform === 'linux' ? 2000 : 10_000;

interface Ending {
  since: number;
  warned: Set<number>;
}

/** Follows process trees, and ends them: SIGTERM first, SIGKILL for what is left after a grace period. */
export class Trees {
  private readonly lineages = new Map<string, Lineage>();
  private readonly endings = new Map<string, Ending>();
  private readonly released = new Set<string>();
  private censusTimer?: NodeJS.Timeout;
  private sweepTimer?: NodeJS.Timeout;
  private sweepSoon?: NodeJS.Immediate;

  /** `onGone` is told when a tree has no process left, whether it was ended or not. */
  constructor(
    private readonly onGone: (tag: string) => void,
    private readonly table = processTable(),
  ) {}

  get size(): number {
    return this.lineages.size;
  }

  has(tag: string): boolean {
    return this.lineages.has(tag);
  }

  /** Starts to follow a tree, or notes news of its root. */
  watch(tag: string, root?: Root): void {
    const known = this.lineages.get(tag);
    const sessions = new Set(known?.sessions);
    if (root) sessions.add(root.pid);
    this.lineages.set(tag, { tag, root, members: known?.members ?? new Map(), sessions });
    this.censusTimer ??= setInterval(() => this.census(), CENSUS_MS).unref();
    if (this.endings.has(tag)) this.requestSweep();
  }

  end(tag: string): void {
    if (!this.lineages.has(tag) || this.endings.has(tag)) return;
    this.endings.set(tag, { since: performance.now(), warned: new Set() });
    this.requestSweep();
  }

  /** Ends the tree at the first census that finds its root alone. */
  release(tag: string): void {
    if (this.lineages.has(tag)) this.released.add(tag);
  }

  members(tag: string): TreeMember[] {
    const known = this.lineages.get(tag);
    if (!known) return [];
    const table = this.read('all');
    const lineage = trace(known, table);
    this.lineages.set(tag, lineage);
    return table
      .filter(({ pid }) => lineage.members.has(pid))
      .map(({ pid, parent, session, group = session, started }) => ({
        pid,
        parent,
        group,
        started,
        commandLine: commandLineOf(pid),
      }));
  }

  endAll(): void {
    for (const tag of this.lineages.keys()) this.end(tag);
  }

  private requestSweep(): void {
    this.sweepSoon ??= setImmediate(() => this.sweep());
  }

  /** Notes descendants while their parents live, since one that drops its tag and session has no other tie. */
  private census(): void {
    const table = this.read('all');
    for (const known of this.lineages.values()) {
      const lineage = trace(known, table);
      this.lineages.set(lineage.tag, lineage);
      if (lineage.root?.running === false && lineage.members.size === 0) this.forget(lineage.tag);
      else if (this.released.has(lineage.tag) && isAlone(lineage)) this.end(lineage.tag);
    }
  }

  private sweep(): void {
    clearTimeout(this.sweepTimer);
    clearImmediate(this.sweepSoon);
    this.sweepSoon = undefined;
    const members = [...this.endings.keys()].flatMap((tag) => [...(this.lineages.get(tag)?.members.keys() ?? [])]);
    const table = this.read(new Set(members));
    for (const [tag, ending] of this.endings) {
      const known = this.lineages.get(tag);
      if (!known) continue;
      const lineage = trace(known, table);
      this.lineages.set(tag, lineage);
      if (process.platform === 'win32') endOnWindows(lineage);
      else signalMembers(lineage, ending);
      if (lineage.members.size === 0 || performance.now() - ending.since > GIVE_UP_MS) this.forget(tag);
    }
    if (this.endings.size > 0) this.sweepTimer = setTimeout(() => this.sweep(), SWEEP_MS);
  }

  private read(current: ReadonlySet<number> | 'all'): ProcessEntry[] {
    return process.platform === 'win32' ? [] : this.table.read(current);
  }

  private forget(tag: string): void {
    this.lineages.delete(tag);
    this.endings.delete(tag);
    this.released.delete(tag);
    if (this.lineages.size === 0) {
      clearInterval(this.censusTimer);
      this.censusTimer = undefined;
    }
    this.onGone(tag);
  }
}

function isAlone({ root, members }: Lineage): boolean {
  return [...members.keys()].every((pid) => pid === root?.pid);
}

function signalMembers({ members }: Lineage, { since, warned }: Ending): void {
  const overdue = performance.now() - since > GRACE_MS;
  for (const pid of members.keys()) {
    if (overdue) signal(pid, 'SIGKILL');
    else if (!warned.has(pid)) {
      warned.add(pid);
      signal(pid, 'SIGTERM');
      // A stopped process acts on SIGTERM only once it runs again.
      signal(pid, 'SIGCONT');
    }
  }
}

function signal(pid: number, name: NodeJS.Signals): void {
  try {
    process.kill(pid, name);
  } catch (error) {
    if (codeOf(error) !== 'ESRCH' && codeOf(error) !== 'EPERM') throw error;
  }
}

/** Windows has no sessions and hides environments, so only descendants of a running root can be found. */
function endOnWindows({ root }: Lineage): void {
  if (!root?.running) return;
  spawnSync(systemProgram('taskkill.exe'), ['/PID', String(root.pid), '/T', '/F'], {
    stdio: 'ignore',
    windowsHide: true,
  });
}
