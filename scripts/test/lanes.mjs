import os from 'node:os';
import path from 'node:path';

/** One more than the cores, so that none idles while a test waits. More would slow each test until one runs out of time. */
const LANES = Math.min(os.availableParallelism() + 1, 6);

/** A Mocha takes seconds to load the source, which is longer than many files take to run. */
const SMALLEST = 5;

/** Their tests are quick, or share what is costly to set up: an editor with the extension installed, or a browser. */
const SHARE_A_MOCHA = ['editor/journeys/', 'integration/pages/', 'stress/pages/', 'agents/smoke/', 'unit/'].map(
  (folder) => path.join('test', folder),
);

/** Runs the jobs side by side, in order. Heavy ones keep two cores busy, so they get only half of the lanes. */
export async function inLanes(jobs, run) {
  const heavy = jobs.filter((job) => job.heavy);
  const light = jobs.filter((job) => !job.heavy);
  const lane = async (...queues) => {
    for (const queue of queues) while (queue.length > 0) await run(queue.shift());
  };
  await Promise.all(Array.from({ length: LANES }, (_, index) => (index % 2 === 1 ? lane(heavy, light) : lane(light))));
}

/**
 * Divides files among Mochas, with at most `largest` in each, apart from the folders that share one. Few Mochas save
 * start-ups, and the batches shrink toward the end so that the lanes finish together.
 */
export function inBatches(files, largest) {
  const shared = SHARE_A_MOCHA.map((folder) => files.filter((file) => file.startsWith(folder)));
  const batches = shared.filter((batch) => batch.length > 0);
  const rest = files.filter((file) => !shared.flat().includes(file));
  while (rest.length > 0)
    batches.push(rest.splice(0, Math.min(largest, Math.max(SMALLEST, Math.ceil(rest.length / LANES)))));
  return batches;
}
