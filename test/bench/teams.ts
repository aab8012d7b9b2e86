import assert from 'node:assert/strict';
import path from 'node:path';
import { dump } from 'js-yaml';
import { CLI } from '../support/cli';
import { createWorkspace } from '../support/workspace';
import { timedNode } from './measure';

/** A git repository with this team in `team.yaml`, and a store of its own with the default settings. */
export function folderWith(team: object) {
  const workspace = createWorkspace({ agent: {}, landing: {} });
  workspace.write('team.yaml', dump(team, { noRefs: true }));
  workspace.commit();
  return workspace;
}

/** `cadre run` on it, from the start of Node to its exit. Every task must complete. */
export async function runTeam(workspace: ReturnType<typeof folderWith>) {
  const { figures, stdout } = await timedNode(
    [CLI, 'run', path.join(workspace.folder, 'team.yaml'), '--json'],
    workspace,
  );
  const { tasks } = JSON.parse(stdout);
  assert.ok(tasks.every(({ status }) => status === 'completed'));
  return { figures, tasks };
}

export function processTeam(command: string, ...args: string[]) {
  return {
    agents: [{ name: 'only', backend: { kind: 'process', command, args, input: 'none' } }],
    tasks: [{ id: 'only', description: 'Run it.' }],
  };
}
