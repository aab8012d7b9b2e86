// Plain programs as agents. After `npm run build`: node examples/library/process.mjs
import { Cadre } from 'cadre';
import { createProcessBackend } from 'cadre/process';

const node = (script) => ({ kind: 'process', command: process.execPath, args: ['-p', script] });
const PROMPT = 'fs.readFileSync(0, "utf8")';

// By itself: the prompt goes to standard input, and standard output is the answer.
const shouter = createProcessBackend(node(`${PROMPT}.toUpperCase()`));
console.log((await shouter.run('hello')).output.trim());
await shouter.dispose();

// In a team, beside a backend that is only a function.
const cadre = new Cadre();
const team = cadre.createTeam('sums', {
  agents: [
    { name: 'squarer', backend: node(`${PROMPT} ** 2`) },
    { name: 'adder', backend: { run: (prompt) => String(prompt.match(/^\d+$/gm).reduce((sum, n) => sum + +n, 0)) } },
  ],
});
const result = await cadre.runTasks(team, [
  { id: 'a', assignee: 'squarer', description: '3' },
  { id: 'b', assignee: 'squarer', description: '4' },
  { id: 'sum', assignee: 'adder', description: 'Add them up.', dependsOn: ['a', 'b'] },
]);
console.log(result.output);
process.exitCode = result.success ? 0 : 1;
