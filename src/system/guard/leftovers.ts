import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { realPath } from '../paths';
import { processTable } from './process-table';
import { ownTags } from './tags';
import { Trees } from './trees';

// All that one controller starts shares a tag, which is noted in its state folder for as long as any of it may run.

/** A guard gives up on its trees after 4.5 seconds. */
const GUARD_PATIENCE_MS = 6000;
const POLL_MS = 25;

function notesIn(stateDir: string): string {
  return path.join(realPath(stateDir), 'running');
}

/** Gives the note's file, which is to be removed once nothing with the tag runs. */
export function noteRunning(stateDir: string, tag: string): string {
  const file = path.join(notesIn(stateDir), tag);
  fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
  fs.writeFileSync(file, file, { mode: 0o600 });
  return file;
}

/** Resolves when nothing runs that an earlier controller started. Only the folder's owner may call it. */
export async function endLeftovers(stateDir: string): Promise<void> {
  const notes = notesIn(stateDir);
  for (const tag of fs.existsSync(notes) ? fs.readdirSync(notes) : []) {
    const file = path.join(notes, tag);
    // In a copy of a state folder, the note is about a controller that may be alive and well.
    const isOurs = fs.readFileSync(file, 'utf8') === file && !ownTags().includes(tag);
    // Windows hides the environment of other processes.
    if (isOurs && process.platform !== 'win32') await endTagged(tag);
    fs.rmSync(file, { force: true });
  }
}

async function endTagged(tag: string): Promise<void> {
  const table = processTable('any age');
  // Its guard goes first, since only that knows of descendants that have dropped the tag. It has no tree's tag after it.
  const deadline = performance.now() + GUARD_PATIENCE_MS;
  while (performance.now() < deadline && table.read('all').some(({ tags }) => tags.at(-1) === tag))
    await sleep(POLL_MS);
  await new Promise((resolve) => {
    const trees = new Trees(resolve, table);
    trees.watch(tag);
    trees.end(tag);
  });
}
