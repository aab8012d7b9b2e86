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

/** If it gives up, it names the processes that are left. */
export async function allGone(pids: number[]) {
  try {
    await until(`the processes ${pids.join(', ')} to end`, () => !pids.some(isRunning));
  } catch (error) {
    const left = spawnSync('ps', ['-o', 'pid=,ppid=,stat=,args=', '-p', pids.join(',')], { encoding: 'utf8' }).stdout;
    throw new Error(`${error.message} Left: ${left.trim().replaceAll('\n', ';')}`, { cause: error });
  }
}
