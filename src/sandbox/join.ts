import { pipeline, type Readable, type Writable } from 'node:stream';

/** Copies bytes both ways. A broken side closes the other, which is how that learns of it. */
export function join(one: Readable & Writable, from: Readable, to: Writable): void {
  const closed = (): void => undefined;
  pipeline(one, to, closed);
  pipeline(from, one, closed);
}
