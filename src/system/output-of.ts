import { text } from 'node:stream/consumers';
import { settlesWithin } from './abort';
import type { Launch, Processes } from './child';

/** Runs a program to its end, or ends it when the time is up, and gives all that it printed. */
export async function outputOf(
  processes: Pick<Processes, 'spawn'>,
  launch: Launch,
  timeoutMs: number,
): Promise<{ code: number | null; stdout: string; stderr: string }> {
  const child = await processes.spawn({ stdin: '', ...launch });
  const printed = Promise.all([text(child.stdout), text(child.stderr)]);
  await settlesWithin(child.exited, timeoutMs);
  await child.end();
  const [[stdout, stderr], { code }] = await Promise.all([printed, child.exited]);
  return { code, stdout, stderr };
}
