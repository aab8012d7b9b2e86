// Runs a graph whose tasks each wait for their `ms`, and prints the wall time of the whole call, and its span from the
// first task's start to the last one's end.
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { Cadre } from '../../../dist/index.js';

const { slots, tasks } = JSON.parse(process.argv[2]);
const backend = { run: (prompt) => sleep(Number(/Wait (\d+) ms/.exec(prompt)[1]), 'Done.') };
const agents = Array.from({ length: slots }, (_, n) => ({ name: `w${n}`, backend }));
const described = tasks.map(({ ms, ...task }) => ({ ...task, description: `Wait ${ms} ms.` }));

const began = performance.now();
const result = await new Cadre({ maxConcurrency: slots }).runTasks({ agents }, described);
const wall = performance.now() - began;
assert.ok(result.success);
const moments = result.tasks.flatMap(({ startedAt, endedAt }) => [startedAt, endedAt]);
console.log(JSON.stringify({ wall, span: Math.max(...moments) - Math.min(...moments) }));
