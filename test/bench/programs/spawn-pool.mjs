// Runs `true` COUNT times, WIDTH at a time, and collects what it prints.
import { spawn } from 'node:child_process';
import { once } from 'node:events';

const [count, width] = process.argv.slice(2).map(Number);
const outputs = [];

async function lane() {
  while (outputs.length < count) {
    const chunks = [];
    outputs.push(chunks);
    const child = spawn('true');
    child.stdout.on('data', (chunk) => chunks.push(chunk));
    const [code] = await once(child, 'close');
    if (code !== 0) throw new Error(`"true" exited with ${code}.`);
  }
}

await Promise.all(Array.from({ length: width }, lane));
