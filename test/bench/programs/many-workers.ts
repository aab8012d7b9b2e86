// Starts COUNT workers that answer at once, eight at a time, and kills each after its report. Prints this process's CPU time.
// In worktrees they change nothing, so no time goes to the merge queue.
import { asBackend } from '../../../src/backends/simple';
import { closeHosts, host } from '../../support/host';
import { createRepository } from '../../support/repository';

async function main(count: number, isolation: string) {
  const repository = createRepository(
    {},
    { agent: { default: 'instant' }, landing: { isolation, land: 'auto', snapshots: false } },
  );
  const instant = asBackend({ run: () => 'Done.' });
  const cadre = await host(repository, { backends: () => new Map([['instant', instant]]) });
  const before = process.cpuUsage();
  for (let done = 0; done < count; done += 8) {
    const names = Array.from({ length: 8 }, (_, n) => `w${done + n}`);
    await Promise.all(names.map((name) => cadre.call('spawn_agent', { name, task: 'Do it.' })));
    await cadre.settle();
    await Promise.all(names.map((name) => cadre.call('kill_agent', { name })));
  }
  const { user, system } = process.cpuUsage(before);
  await closeHosts();
  console.log(JSON.stringify({ cpu: (user + system) / 1000 }));
}

void main(Number(process.argv[2]), process.argv[3]).then(() => process.exit());
