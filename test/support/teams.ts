import assert from 'node:assert/strict';
import { dump } from 'js-yaml';
import { cadre } from './cli';
import type { Workspace } from './workspace';

/** A member that runs a shell line. */
export const shellAgent = (name: string, line: string, more = {}) => ({
  name,
  backend: { kind: 'process', command: 'sh', args: ['-c', line], ...more },
});

export const task = (id: string, assignee?: string, more = {}) => ({ id, description: `do ${id}`, assignee, ...more });

export function writeTeam(workspace: Workspace, team: object, file = 'team.yaml') {
  workspace.write(file, dump(team));
  return file;
}

/** `cadre run --json`. `by` has the tasks by id. */
export async function runTeam(workspace: Workspace, team: object, ...args: string[]) {
  const { code, stdout, stderr } = await cadre(workspace, 'run', writeTeam(workspace, team), '--json', ...args);
  assert.notEqual(code, 2, stderr);
  const result = JSON.parse(stdout);
  return { code, stderr, result, by: Object.fromEntries(result.tasks.map((each) => [each.id, each])) };
}

export const statusesOf = ({ tasks }) => Object.fromEntries(tasks.map(({ id, status }) => [id, status]));
