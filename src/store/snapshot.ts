import { createHash } from 'node:crypto';
import fs from 'node:fs/promises';
import { isDeepStrictEqual } from 'node:util';
import v8 from 'node:v8';
import { version } from '../../package.json';
import { replaceFile } from './files';
import type { StoredEvent } from './journal-lines';

// A snapshot only saves the time of replaying the history. Only the build that wrote it reads it, so a state's shape
// may change freely. If anything is wrong with a snapshot, Cadre replays the history instead.

/** The build puts a hash of the source here. */
const BUILD = process.env.CADRE_BUILD ?? version;
const SEAL_BYTES = 32;

export interface Part {
  /** Absent until the part is first folded. */
  frozen?: Buffer;
  /** What came after that. */
  events: StoredEvent[];
}

export interface Snapshot {
  /** How many files of history it stands for. */
  length: number;
  parts: Map<string, Part>;
}

export async function readSnapshot(file: string): Promise<Snapshot | undefined> {
  try {
    const bytes = await fs.readFile(file);
    const body = bytes.subarray(SEAL_BYTES);
    return sealOf(body).equals(bytes.subarray(0, SEAL_BYTES)) ? thaw<Snapshot>(body) : undefined;
  } catch {
    return undefined;
  }
}

export async function writeSnapshot(file: string, snapshot: Snapshot): Promise<void> {
  const body = v8.serialize(snapshot);
  await replaceFile(file, Buffer.concat([sealOf(body), body]));
}

/** Nothing for a state that would not come back the same, as one with a function or a class's instance in it. */
export function freeze(state: unknown): Buffer | undefined {
  try {
    const frozen = v8.serialize(state);
    return isDeepStrictEqual(thaw(frozen), state) ? frozen : undefined;
  } catch {
    return undefined;
  }
}

// eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters -- The seal shows that this build froze it.
export function thaw<T>(frozen: Buffer): T {
  return v8.deserialize(frozen) as T;
}

function sealOf(body: Buffer): Buffer {
  return createHash('sha256').update(BUILD).update(body).digest();
}
