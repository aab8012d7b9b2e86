import { Readable, Writable } from 'node:stream';
import type { Streams } from './stream-server';

/** The streams of a child whose input went with its start, and whose output comes in the guard's reports. */
export class CarriedStreams implements Streams {
  readonly stdout = new Readable({ read: () => undefined });
  readonly stderr = new Readable({ read: () => undefined });
  private input: Writable | undefined;

  get stdin(): Writable {
    return (this.input ??= new Writable().destroy());
  }

  end(): void {
    this.stdout.push(null);
    this.stderr.push(null);
  }
}
