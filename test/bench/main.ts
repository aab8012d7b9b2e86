// Runs the rows that are named after the number of rounds, and prints a Markdown table. `npm run bench` starts it.
import os from 'node:os';
import type { Result } from './measure';

const line = (...cells: string[]) => console.log(`| ${cells.join(' | ')} |`);

async function main([rounds, ...rows]: string[]) {
  const memory = `${Math.round(os.totalmem() / 2 ** 30)} GB`;
  console.log(`\n${os.availableParallelism()} cores of ${os.cpus()[0].model}, ${memory}, ${os.type()} ${os.machine()}`);
  console.log(`Node ${process.versions.node}, medians of ${rounds}, load ${os.loadavg()[0].toFixed(1)} at the start\n`);
  line('Workload', 'Cadre', 'Baseline', 'Result', 'Target', 'Met');
  line(...Array(6).fill('---'));
  for (const row of rows) {
    try {
      const results: Result[] = await (await import(`./rows/${row}.ts`)).measure(Number(rounds));
      for (const { workload, cadre, baseline, result, target = '', met } of results)
        line(workload, cadre, baseline, result, target, met === undefined ? '' : met ? 'yes' : '**no**');
    } catch (error) {
      console.error(`The row "${row}" could not be measured.`, error);
      process.exitCode = 1;
    }
  }
}

void main(process.argv.slice(2)).then(() => process.exit());
