import fs from 'node:fs';
import path from 'node:path';
import { z } from 'zod';
import { Journal } from '../../src/store/journal';

/** A part of the state that is the list of its events' numbers. `applied` counts the events that it was given. */
export function listFold(name = 'numbers') {
  const fold = {
    name,
    applied: 0,
    event: z.object({ n: z.int(), text: z.string().optional() }),
    initial: (): number[] => [],
    apply(all: number[], { n }) {
      fold.applied++;
      all.push(n);
    },
  };
  return fold;
}

export const upTo = (count: number) => Array.from({ length: count }, (_, n) => n);

/** Opens the journal, records these one after another, and closes it. */
export async function reopen(file: string, numbers: number[] = [], compactAt?: number, text?: string) {
  const journal = await Journal.open(file, compactAt);
  const fold = listFold();
  const ledger = journal.ledger(fold);
  const replayed = fold.applied;
  for (const n of numbers) await ledger.record({ n, text });
  await journal.close();
  return { state: ledger.state, replayed, damage: journal.damage };
}

/** Every file under a folder, with its bytes. */
export function filesIn(folder: string): Record<string, Buffer> {
  const files = fs.readdirSync(folder, { recursive: true }).map((name) => path.join(folder, name));
  return Object.fromEntries(
    files.filter((file) => fs.statSync(file).isFile()).map((file) => [file, fs.readFileSync(file)]),
  );
}
