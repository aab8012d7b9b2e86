// Appends a line to a file and flushes it, COUNT times one after another, and prints the time that took.
import { writeSync } from 'node:fs';
import fs from 'node:fs/promises';

const file = await fs.open('lines', 'a');
const [began, before] = [performance.now(), process.cpuUsage()];
for (let n = 0; n < Number(process.argv[2]); n++) {
  writeSync(file.fd, `${'x'.repeat(250)}\n`);
  await file.datasync();
}
const { user, system } = process.cpuUsage(before);
console.log(JSON.stringify({ wall: performance.now() - began, cpu: (user + system) / 1000 }));
