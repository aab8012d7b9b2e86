import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { until } from './until';

/** An X server of the test's own, with no TCP port, and the programs that are started on it. */
export async function startXvfb(size: string) {
  const args = ['-displayfd', '1', '-screen', '0', `${size}x24`, '-nolisten', 'tcp', '-noreset'];
  const env = { PATH: process.env.PATH, LC_ALL: 'C.UTF-8', DISPLAY: '' };
  const ends: (() => Promise<unknown>)[] = [];

  function run(command: string, ...words: string[]) {
    const child = spawn(command, words, { env, stdio: ['ignore', 'pipe', 'ignore'] });
    const closed = once(child, 'close');
    const program = { child, output: '', end: () => (child.kill('SIGCONT'), child.kill(), closed) };
    child.stdout.setEncoding('utf8').on('data', (text) => (program.output += text));
    ends.push(program.end);
    return program;
  }

  const server = run('Xvfb', ...args);
  env.DISPLAY = `:${(await until('Xvfb to start', () => /^(\d+)\n/.exec(server.output)))[1]}`;

  return {
    display: env.DISPLAY,
    run,
    /** Waits until a window of this name is on the screen. */
    shown: (name: string) => once(run('xdotool', 'search', '--sync', '--onlyvisible', '--name', name).child, 'close'),
    async stop() {
      for (const end of ends.reverse()) await end();
    },
  };
}

/** What `xev` has printed, as `ButtonPress 1 at 10,20` and `KeyRelease Shift_L`. */
export function eventsIn(output: string): string[] {
  return output.split('\n\n').flatMap((block) => {
    const [, kind] = /^(\w+) event/m.exec(block) ?? [];
    if (kind?.startsWith('Key') && kind !== 'KeymapNotify') return `${kind} ${/keysym \w+, (\w+)/.exec(block)?.[1]}`;
    return kind?.startsWith('Button')
      ? `${kind} ${/button (\d)/.exec(block)?.[1]} at ${/root:\((.*?)\)/.exec(block)?.[1]}`
      : [];
  });
}
