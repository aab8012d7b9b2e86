import assert from 'node:assert/strict';
import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { until } from './until';
import type { Workspace } from './workspace';

export const CLI = path.resolve(__dirname, '../../dist/cli.js');

interface Place {
  folder: string;
  env: Record<string, string>;
}

const running = new Set<ChildProcess>();

/** Starts the built `cadre` command. Call `endCommands` after each test. */
export function start({ folder, env }: Place, ...args: string[]) {
  const child = spawn(process.execPath, [CLI, ...args], { cwd: folder, env });
  running.add(child);
  const output = { stdout: '', stderr: '' };
  child.stdout.setEncoding('utf8').on('data', (text) => (output.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (output.stderr += text));
  const done = once(child, 'close').then(([code]) => {
    running.delete(child);
    return { code, ...output };
  });
  return { child, output, done };
}

export function cadre(place: Place, ...args: string[]) {
  return start(place, ...args).done;
}

/** `cadre call`, which must succeed. */
export async function call(place: Place, operation: string, input = {}) {
  const { code, stdout, stderr } = await cadre(place, 'call', operation, JSON.stringify(input));
  assert.equal(code, 0, stderr);
  return JSON.parse(stdout);
}

export async function serve(place: Place, ...args: string[]) {
  const server = start(place, 'serve', ...args);
  await until('cadre serve to start', () => {
    assert.equal(server.child.exitCode, null, server.output.stderr);
    return server.output.stderr.includes('Serving');
  });
  return server;
}

export async function endCommands() {
  await Promise.all([...running].map((child) => (child.kill('SIGTERM'), once(child, 'close'))));
}

/** Replaces the user's settings with one more backend, and waits until the controller has read them. */
export async function configureBackend(workspace: Workspace, name: string, backend: object) {
  workspace.configure({ backends: { [name]: backend } });
  await until('the setting', async () =>
    (await call(workspace, 'list_backends')).backends.some((listed) => listed.name === name),
  );
}
