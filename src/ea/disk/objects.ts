import fs from 'node:fs';
import path from 'node:path';
import readline from 'node:readline';
import type { Org } from '../../agents/org';
import { objectsIn } from '../../changes/repository';
import { unlessMissing } from '../../store/files';

const SNAPSHOT = /"kind":"snapshot".*?"tree":"([0-9a-f]{40,64})"/;

/**
 * Deletes the objects among Cadre's state that no snapshot in any chat needs, and that were last written before `before`.
 * Those are what reviews have looked at, and the snapshots of chats that are gone.
 */
export async function deleteUnusedObjects(org: Org, before: number): Promise<void> {
  const { stateDir } = org.services;
  const repository = fs.existsSync(objectsIn(stateDir)) ? await org.changes.repository() : undefined;
  if (typeof repository !== 'object') return;
  for (const { chat } of org.presentMembers) chat.transcript.flush();
  const commented = org.changes.active.flatMap(({ comments }) => comments.flatMap(({ blob }) => blob ?? []));
  // What a review of open work has looked at may be needed to show what is new since.
  const { active, goals } = org.changes;
  const limit = Math.min(before, ...active.map((change) => goals.find(change.goal)?.askedAt ?? change.at));
  const input = [...(await snapshotsIn(path.join(stateDir, 'transcripts'))), ...commented, ''].join('\n');
  const args = ['rev-list', '--objects', '--no-object-names', '--ignore-missing', '--missing=allow-any', '--stdin'];
  const needed = new Set((await repository.aside.run(args, { input })).stdout.toString().split('\n'));
  for (const prefix of (await fs.promises.readdir(objectsIn(stateDir))).filter((name) => name.length === 2)) {
    const folder = path.join(objectsIn(stateDir), prefix);
    for (const name of (await fs.promises.readdir(folder)).filter((each) => !needed.has(prefix + each))) {
      const file = path.join(folder, name);
      // In one step, since git renews the time of an object that it is about to use again.
      if ((fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? Infinity) < limit) fs.rmSync(file, { force: true });
    }
  }
}

async function snapshotsIn(folder: string): Promise<Set<string>> {
  const trees = new Set<string>();
  for (const name of await unlessMissing(fs.promises.readdir(folder), [])) {
    for await (const line of readline.createInterface({ input: fs.createReadStream(path.join(folder, name)) })) {
      const [, tree] = SNAPSHOT.exec(line) ?? [];
      if (tree !== undefined) trees.add(tree);
    }
  }
  return trees;
}
