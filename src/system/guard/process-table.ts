import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { codeOf } from '../errors';
import { tagsIn } from './tags';

export interface ProcessEntry {
  pid: number;
  parent: number;
  /** Absent where `session` holds it. */
  group?: number;
  /** Its session, or its process group where the system does not list sessions. */
  session: number;
  /** Tells it from a later process with the same pid. */
  started: number;
  tags: string[];
}

export interface ProcessTable {
  /** The living processes that could descend from this one. Only entries of `current` pids are sure to be fresh. */
  read(current: ReadonlySet<number> | 'all'): ProcessEntry[];
}

/** With `any age` it also lists processes older than this one, which costs more. */
export function processTable(age?: 'any age'): ProcessTable {
  return process.platform === 'linux'
    ? new ProcTable(age ? 0 : (readStat(process.pid)?.started ?? 0))
    : { read: readWithPs };
}

/** Empty if the process has ended. */
export function commandLineOf(pid: number): string {
  if (process.platform === 'linux') return (readProc(pid, 'cmdline') ?? '').replaceAll('\0', ' ').trim();
  return spawnSync('/bin/ps', ['-ww', '-o', 'command=', '-p', String(pid)], { encoding: 'utf8' }).stdout.trim();
}

/** Too short for the system to go through every pid, so a pid seen at both ends is the same process. */
const PID_STAYS_MS = 250;
/**
 * An exec takes about a millisecond, unless its process waits for a core or a disk. The wait is counted in looks, a
 * millisecond apart, so that a stall of this process does not use it up.
 */
const EXEC_LOOKS = 200;

interface ProcEntry extends ProcessEntry {
  dead: boolean;
  /** Its program was started with an empty environment, so waiting will show no tags. */
  isBare: boolean;
  /** How often its environment has read as empty, as it does in the middle of an exec. Absent once its tags are known. */
  emptyLooks?: number;
}

/** Reads /proc. In a burst of reads only new processes are opened, which keeps ending a short process cheap. */
class ProcTable implements ProcessTable {
  private entries = new Map<number, ProcEntry>();
  private readAt = -Infinity;

  constructor(private readonly born: number) {}

  read(current: ReadonlySet<number> | 'all'): ProcessEntry[] {
    const recent = performance.now() - this.readAt < PID_STAYS_MS;
    this.readAt = performance.now();
    let settled = this.scan((pid) => !recent || current === 'all' || current.has(pid));
    for (let rescans = 2; ; settled = this.scan(() => false)) {
      if (this.awaitsTag()) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
      else if (settled || rescans-- === 0) break;
    }
    return [...this.entries.values()].filter((entry) => !entry.dead && entry.started >= this.born);
  }

  /** Only the tag can place a process that is outside its parent's session, unless this process started it. */
  private awaitsTag(): boolean {
    return [...this.entries.values()].some(
      ({ emptyLooks = Infinity, parent, session }) =>
        emptyLooks < EXEC_LOOKS && parent !== process.pid && session !== this.entries.get(parent)?.session,
    );
  }

  /** False when a process changed under the scan: it may have left a child that the listing missed. */
  private scan(isStale: (pid: number) => boolean): boolean {
    const before = this.entries;
    let settled = true;
    this.entries = new Map();
    for (const name of fs.readdirSync('/proc')) {
      const pid = Number(name);
      if (!pid) continue;
      const known = before.get(pid);
      const entry = known && known.emptyLooks === undefined && !isStale(pid) ? known : this.open(pid, known);
      if (entry) this.entries.set(pid, entry);
      if (!entry || (entry.dead && !known?.dead)) settled = false;
    }
    return settled;
  }

  private open(pid: number, known: ProcEntry | undefined): ProcEntry | undefined {
    const stat = readStat(pid);
    if (!stat) return undefined;
    const earlier = known?.started === stat.started ? known : undefined;
    if (earlier && earlier.emptyLooks === undefined) return { ...stat, tags: earlier.tags };
    const couldBeOurs = !stat.dead && stat.session !== 0 && stat.started >= this.born;
    const environment = couldBeOurs ? readProc(pid, 'environ') : undefined;
    if (environment !== '' || stat.isBare) return { ...stat, tags: tagsIn(environment ?? '') };
    return { ...stat, tags: [], emptyLooks: (earlier?.emptyLooks ?? 0) + 1 };
  }
}

function readStat(pid: number): Omit<ProcEntry, 'tags'> | undefined {
  const text = readProc(pid, 'stat');
  if (!text) return undefined;
  // Fields follow the program's name, which may itself hold spaces and brackets. See proc_pid_stat(5).
  const fields = text.slice(text.lastIndexOf(')') + 2).split(' ');
  const dead = (fields[0] === 'Z' || fields[0] === 'X') && Number(fields[17]) <= 1;
  return {
    pid,
    parent: Number(fields[1]),
    group: Number(fields[2]),
    session: Number(fields[3]),
    started: Number(fields[19]),
    dead,
    // An exec sets the start of the code last, after both ends of the environment. Linux shows it as 1 while it hides all
    // three, which can also happen during an exec.
    isBare: Number(fields[23]) > 1 && fields[47] === fields[48],
  };
}

/** Linux lets a program's arguments and environment take 6 MB at most. Pages that stay untouched cost no memory. */
const procBuffer = Buffer.allocUnsafeSlow(6 * 1024 * 1024);

/** Undefined when the process has ended or is another user's. */
function readProc(pid: number, file: string): string | undefined {
  try {
    const descriptor = fs.openSync(`/proc/${pid}/${file}`, 'r');
    try {
      // A single read is whole or empty. An exec between two reads would cut the text short.
      return procBuffer.toString('utf8', 0, fs.readSync(descriptor, procBuffer));
    } finally {
      fs.closeSync(descriptor);
    }
  } catch (error) {
    if (['ENOENT', 'ESRCH', 'EACCES', 'EPERM'].includes(codeOf(error) ?? '')) return undefined;
    throw error;
  }
}

function readWithPs(): ProcessEntry[] {
  const withEnvironment = process.platform === 'darwin' ? '-E' : '-e';
  const columns = ['pid', 'ppid', 'pgid', 'stat', 'lstart', 'command'].flatMap((column) => ['-o', `${column}=`]);
  const options = { encoding: 'utf8', env: { LC_ALL: 'C', TZ: 'UTC' }, maxBuffer: Infinity } as const;
  return parsePs(execFileSync('/bin/ps', ['-axww', withEnvironment, ...columns], options));
}

export function parsePs(listing: string): ProcessEntry[] {
  return listing.split('\n').flatMap((line) => {
    const match = /^ *(\d+) +(\d+) +(\d+) +[^Z ]\S* +(\w+ +\w+ +\d+ [\d:]+ \d+) (.*)/.exec(line);
    if (!match) return [];
    const [, pid, parent, group, started = '', rest = ''] = match;
    const numbers = { pid: Number(pid), parent: Number(parent), session: Number(group) };
    return [{ ...numbers, started: Date.parse(`${started} UTC`), tags: tagsIn(rest) }];
  });
}
