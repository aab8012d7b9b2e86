// A controller for tests to kill: `controller.js GUARD spawn|terminal LAUNCH`. It ends when its child does.
import { createProcesses } from '../../../src/system/guard/client';

async function main([guard = '', how, launch = '']: string[]): Promise<void> {
  const processes = createProcesses(guard);
  const child =
    how === 'terminal'
      ? await processes.spawnInTerminal(JSON.parse(launch), { columns: 80, rows: 24 }, (data) =>
          process.stdout.write(data),
        )
      : await processes.spawn(JSON.parse(launch));
  process.exitCode = (await child.exited).code ?? 1;
  await processes.dispose();
}

void main(process.argv.slice(2));
