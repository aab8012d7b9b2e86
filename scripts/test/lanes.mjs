import os from 'node:os';
import path from 'node:path';

/** More would only slow each test down, until one runs out of time. */
const LANES = Math.min(Math.max(os.availableParallelism(), 2), 6);

/** Their tests share what is costly to set up: an editor with the extension installed, or a browser. */
const SHARE_A_MOCHA = ['editor/journeys/', 'integration/pages/'].map((folder) => path.join('test', folder));

/** Runs the jobs side by side, in order. Heavy ones keep two cores busy, so they get only half of the lanes. */
export async function inLanes(jobs, run) {
  const heavy = jobs.filter((job) => job.heavy);
  const light = jobs.filter((job) => !job.heavy);
  const lane = async (...queues) => {
    for (const queue of queues) while (queue.length > 0) await run(queue.shift());
  };
  await Promise.all(Array.from({ length: LANES }, (_, index) => (index % 2 === 1 ? lane(heavy, light) : lane(light))));
}

/** Divides files among Mochas, `size` to each. The files of a folder that `SHARE_A_MOCHA` lists stay together. */
export function inBatches(files, size) {
  const shared = SHARE_A_MOCHA.map((folder) => files.filter((file) => file.startsWith(folder)));
  const rest = files.filter((file) => !shared.flat().includes(file));
  const batches = Array.from({ length: Math.ceil(rest.length / size) }, (_, at) =>
    rest.slice(at * size, (at + 1) * size),
  );
  return [...shared.filter((batch) => batch.length > 0), ...batches];
}
