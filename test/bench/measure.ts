import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { descendantsOf } from '../support/processes';
import { scratchDir } from '../support/scratch';

/** A line of the table. One with no target is only reported. */
export interface Result {
  workload: string;
  cadre: string;
  baseline: string;
  result: string;
  target?: string;
  met?: boolean;
}

type Figures = Record<string, number>;

export const program = (name: string) => path.join(__dirname, 'programs', name);

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

/** The median of each figure of each side. The sides take turns, so that a slow spell of the machine hits them alike. */
export async function medians<Side extends string>(
  rounds: number,
  sides: Record<Side, () => Promise<Figures>>,
): Promise<Record<Side, Figures>> {
  const all = Object.entries<() => Promise<Figures>>(sides).map(([name, take]) => ({ name, take, samples: [] }));
  for (let round = 0; round < rounds; round++) for (const { take, samples } of all) samples.push(await take());
  const summary = (samples: Figures[]) =>
    Object.fromEntries(Object.keys(samples[0]).map((key) => [key, median(samples.map((sample) => sample[key]))]));
  return Object.fromEntries(all.map(({ name, samples }) => [name, summary(samples)])) as Record<Side, Figures>;
}

export interface Place {
  folder?: string;
  env?: Record<string, string>;
}

/** Runs a program, which must succeed. `wall` is in milliseconds, from before its start to its exit. */
export async function timed(command: string, args: string[], { folder, env }: Place = {}) {
  const scratch = scratchDir();
  const files = ['out', 'err'].map((name) => path.join(scratch, name));
  const outputs = files.map((file) => fs.openSync(file, 'w'));
  const began = performance.now();
  const [code] = await once(spawn(command, args, { cwd: folder, env, stdio: ['ignore', ...outputs] }), 'exit');
  const wall = performance.now() - began;
  for (const output of outputs) fs.closeSync(output);
  const [stdout, stderr] = files.map((file) => fs.readFileSync(file, 'utf8'));
  assert.equal(code, 0, `${command} ${args.join(' ')}: ${stderr.slice(-2000)}`);
  return { wall, stdout };
}

/** As `timed`, with that process's own `cpu` in milliseconds and its `peak` memory in MB. */
export async function timedNode(args: string[], { folder, env = process.env }: Place = {}) {
  const usage = path.join(scratchDir(), 'usage.json');
  const place = { folder, env: { ...env, BENCH_USAGE: usage } };
  const { wall, stdout } = await timed(process.execPath, ['--require', program('usage.cjs'), ...args], place);
  const { cpu, peak } = JSON.parse(fs.readFileSync(usage, 'utf8'));
  return { figures: { wall, cpu, peak }, stdout };
}

/** For a program that measures itself, and prints its figures as JSON. */
export async function selfTimed(name: string, ...args: (string | number)[]): Promise<Figures> {
  return JSON.parse(
    (await timed(process.execPath, [program(name), ...args.map(String)], { folder: scratchDir() })).stdout,
  );
}

export const time = (ms: number) =>
  ms >= 1000 ? `${(ms / 1000).toFixed(ms >= 10_000 ? 1 : 2)} s` : `${ms.toFixed(ms < 100 ? 1 : 0)} ms`;
export const megabytes = (mb: number) => `${mb.toFixed(Math.abs(mb) < 10 ? 2 : 0)} MB`;

/** Without a `limit` it is only reported. */
export function ratio(workload: string, cadre: number, baseline: number, limit?: number, show = time): Result {
  return {
    workload,
    cadre: show(cadre),
    baseline: show(baseline),
    result: `${(cadre / baseline).toFixed(2)}×`,
    ...(limit && { target: `≤ ${limit}×`, met: cadre / baseline <= limit }),
  };
}

/** Of a process and all under it. Pages that several share are counted once in all. */
export function proportionalMemory(root: number): number {
  const pids = [root, ...descendantsOf(root).map(({ pid }) => pid)];
  return pids.reduce((sum, pid) => sum + proportionalKilobytes(pid), 0) / 1024;
}

/** A process that has just ended has none. */
function proportionalKilobytes(pid: number): number {
  try {
    return Number(/^Pss: +(\d+)/m.exec(fs.readFileSync(`/proc/${pid}/smaps_rollup`, 'utf8'))?.[1] ?? 0);
  } catch (error) {
    if (error.code === 'ENOENT' || error.code === 'ESRCH') return 0;
    throw error;
  }
}
