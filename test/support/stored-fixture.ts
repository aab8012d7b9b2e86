import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { stateDirOf } from '../../src/store/layout';
import type { Workspace } from './workspace';

export const FIXTURES = path.resolve(__dirname, '../fixtures/stored');

/** An operation, and what it gave in the version that wrote the fixture. */
export interface Reading {
  operation: string;
  input: object;
  result: unknown;
}

/** A fixture holds these names for the places that it was written in. The longer path comes first. */
function placesOf({ home, folder }: Workspace) {
  return [
    ['{{state}}', stateDirOf(home, folder)],
    ['{{root}}', path.dirname(folder)],
  ];
}

function copyLines(from: string, to: string, change: (text: string) => string) {
  for (const name of fs.readdirSync(from, { recursive: true, encoding: 'utf8' })) {
    if (!name.endsWith('.jsonl')) continue;
    fs.mkdirSync(path.dirname(path.join(to, name)), { recursive: true });
    fs.writeFileSync(path.join(to, name), change(fs.readFileSync(path.join(from, name), 'utf8')));
  }
}

/** Keeps a workspace's state and its repository's branches, as text. */
export function saveFixture(workspace: Workspace, fixture: string, readings: Reading[]) {
  const { home, folder, env } = workspace;
  const anywhere = (text: string) =>
    placesOf(workspace).reduce((all, [name, place]) => all.replaceAll(place, name), text);
  copyLines(stateDirOf(home, folder), path.join(fixture, 'state'), anywhere);
  fs.writeFileSync(
    path.join(fixture, 'readings.jsonl'),
    anywhere(readings.map((each) => `${JSON.stringify(each)}\n`).join('')),
  );
  fs.writeFileSync(
    path.join(fixture, 'repository.txt'),
    execFileSync('git', ['fast-export', '--branches'], { cwd: folder, env }),
  );
}

export function restoreFixture(fixture: string, workspace: Workspace): Reading[] {
  const { home, folder, env } = workspace;
  const here = (text: string) => placesOf(workspace).reduce((all, [name, place]) => all.replaceAll(name, place), text);
  copyLines(path.join(fixture, 'state'), stateDirOf(home, folder), here);
  const input = fs.readFileSync(path.join(fixture, 'repository.txt'));
  execFileSync('git', ['fast-import', '--quiet'], { cwd: folder, env, input });
  execFileSync('git', ['checkout', '-qf', 'main'], { cwd: folder, env });
  const lines = here(fs.readFileSync(path.join(fixture, 'readings.jsonl'), 'utf8'))
    .trimEnd()
    .split('\n');
  return lines.map((line) => JSON.parse(line));
}
