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
/** An exec takes about a millisecond, unless its process waits for a core or a disk. */
const EXEC_PATIENCE_MS = 250;

interface ProcEntry extends ProcessEntry {
  dead: boolean;
  /** The environment reads as empty in the middle of an exec. */
  tagsUnknown: boolean;
  /** Its program was started with an empty environment, so waiting will show no tags. */
  isBare: boolean;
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
    for (let again = 0; !settled && again < 2; again++) settled = this.scan(() => false);
    if (current === 'all') this.awaitExecs();
    return [...this.entries.values()].filter((entry) => !entry.dead && entry.started >= this.born);
  }

  /** A process that has left its parent and its session is known only by its tag. */
  private awaitExecs(): void {
    const deadline = performance.now() + EXEC_PATIENCE_MS;
    const isInExec = ({ tagsUnknown, isBare }: ProcEntry): boolean => tagsUnknown && !isBare;
    while ([...this.entries.values()].some(isInExec) && performance.now() < deadline) {
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
      this.scan(() => false);
    }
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
      const entry = known && !known.tagsUnknown && !isStale(pid) ? known : this.open(pid, known);
      if (entry) this.entries.set(pid, entry);
      if (!entry || (entry.dead && !known?.dead) || (entry.tagsUnknown && !known)) settled = false;
    }
    return settled;
  }

  private open(pid: number, known: ProcEntry | undefined): ProcEntry | undefined {
    const stat = readStat(pid);
    if (!stat) return undefined;
    if (known?.started === stat.started && !known.tagsUnknown) return { ...stat, tags: known.tags, tagsUnknown: false };
    const couldBeOurs = !stat.dead && stat.session !== 0 && stat.started >= this.born;
    const environment = couldBeOurs ? readProc(pid, 'environ') : undefined;
    return { ...stat, tags: tagsIn(environment ?? ''), tagsUnknown: environment === '' };
  }
}

function readStat(pid: number): Omit<ProcEntry, 'tags' | 'tagsUnknown'> | undefined {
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
    // An exec sets the start of the code last, after both ends of the environment.
    isBare: fields[23] !== '0' && fields[47] === fields[48],
  };
}

/** Undefined when the process has ended or is another user's. */
function readProc(pid: number, file: string): string | undefined {
  try {
    return fs.readFileSync(`/proc/${pid}/${file}`, 'utf8');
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
