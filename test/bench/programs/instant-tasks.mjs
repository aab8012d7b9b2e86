// Runs COUNT tasks that answer at once, "wide" or "chained", and prints the CPU time of the whole call.
import assert from 'node:assert/strict';
import { Cadre } from '../../../dist/index.js';

const [count, shape] = [Number(process.argv[2]), process.argv[3]];
const agents = Array.from({ length: 8 }, (_, n) => ({ name: `w${n}`, backend: { run: () => 'Done.' } }));
const tasks = Array.from({ length: count }, (_, n) => ({
  id: `t${n}`,
  description: 'Do it.',
  ...(shape === 'chained' && n > 0 && { dependsOn: [`t${n - 1}`] }),
}));

const before = process.cpuUsage();
const result = await new Cadre({ maxConcurrency: 8 }).runTasks({ agents }, tasks);
const { user, system } = process.cpuUsage(before);
assert.equal(result.tasks.filter(({ output }) => output === 'Done.').length, count);
console.log(JSON.stringify({ cpu: (user + system) / 1000 }));
