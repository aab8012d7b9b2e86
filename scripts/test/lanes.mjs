import os from 'node:os';

/** More would only slow each test down, until one runs out of time. */
const LANES = Math.min(Math.max(os.availableParallelism(), 2), 6);

/** Runs the jobs side by side, in order. Heavy ones keep two cores busy, so they get only half of the lanes. */
export async function inLanes(jobs, run) {
  const heavy = jobs.filter((job) => job.heavy);
  const light = jobs.filter((job) => !job.heavy);
  const lane = async (...queues) => {
    for (const queue of queues) while (queue.length > 0) await run(queue.shift());
  };
  await Promise.all(Array.from({ length: LANES }, (_, index) => (index % 2 === 1 ? lane(heavy, light) : lane(light))));
}

export function inBatches(files, size) {
  return Array.from({ length: Math.ceil(files.length / size) }, (_, at) => files.slice(at * size, (at + 1) * size));
}
