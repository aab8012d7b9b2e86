import { spawnSync } from 'node:child_process';
import { until } from './until';

/** A zombie has ended. */
export function isRunning(pid: number): boolean {
  return /^\s*[^Z\s]/.test(spawnSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' }).stdout);
}

export function descendantsOf(root: number): { pid: number; command: string }[] {
  const rows = spawnSync('ps', ['-axo', 'pid=,ppid=,args='], { encoding: 'utf8' }).stdout.trim().split('\n');
  const all = rows.map((row) => /^\s*(\d+)\s+(\d+)\s+(.*)/.exec(row)).filter(Boolean);
  const under = (parent: number) =>
    all
      .filter((row) => Number(row[2]) === parent)
      .flatMap(([, pid, , command]) => [{ pid: Number(pid), command }, ...under(Number(pid))]);
  return under(root);
}

export function allGone(pids: number[]) {
  return until(`the processes ${pids.join(', ')} to end`, () => !pids.some(isRunning));
}
