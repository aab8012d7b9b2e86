import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { Admission } from '../system/admission';
import type { Launch } from '../system/child';
import { TextTail } from '../system/text-tail';
import { GitError, start } from './git-process';

const IDLE_MS = 2000;
const HEADER = /^([0-9a-f]{40,64}) (\w+) (\d+)$/;

export interface GitObject {
  id: string;
  type: string;
  size: number;
  bytes?: Buffer;
}

/** Looks up refs and objects in one `git cat-file`, which runs for as long as questions keep coming. */
export class ObjectReader {
  private readonly turn = new Admission();
  private session: Session | undefined;
  private idle: NodeJS.Timeout | undefined;

  constructor(private readonly launch: () => Promise<Launch>) {}

  ask(command: 'info' | 'contents', revision: string): Promise<GitObject | undefined> {
    return this.turn.run(async () => {
      clearTimeout(this.idle);
      const session = this.session?.isOpen ? this.session : new Session(start(await this.launch()));
      this.session = session;
      session.holdProcess(true);
      try {
        const [, id, type = '', size] = HEADER.exec(await session.send(`${command} ${revision}`)) ?? [];
        if (id === undefined) return undefined;
        const bytes = command === 'contents' ? (await session.take(Number(size) + 1)).subarray(0, -1) : undefined;
        return { id, type, size: Number(size), bytes };
      } finally {
        session.holdProcess(false);
        this.idle = setTimeout(() => session.close(), IDLE_MS).unref();
      }
    });
  }
}

class Session {
  private chunks: Buffer[] = [];
  private length = 0;
  private failure: Error | undefined;
  private wake: (() => void) | undefined;

  constructor(private readonly child: ChildProcessWithoutNullStreams) {
    const said = new TextTail(2000);
    const fail = (error: Error): void => {
      this.failure ??= error;
      this.wake?.();
    };
    child.stderr.setEncoding('utf8').on('data', (text: string) => said.add(text));
    child.stdout.on('data', (chunk: Buffer) => {
      this.chunks.push(chunk);
      this.length += chunk.length;
      this.wake?.();
    });
    child.on('error', fail).on('close', () => fail(new GitError(`git cat-file failed: ${said.text.trim()}`)));
  }

  get isOpen(): boolean {
    return !this.failure && this.child.stdin.writable;
  }

  /** Gives the first line of the answer. */
  async send(line: string): Promise<string> {
    this.child.stdin.write(`${line.replaceAll('\n', ' ')}\n`);
    await this.until(() => this.chunks.some((chunk) => chunk.includes('\n')));
    return (await this.take(Buffer.concat(this.chunks).indexOf('\n') + 1)).toString().trimEnd();
  }

  async take(length: number): Promise<Buffer> {
    await this.until(() => this.length >= length);
    const all = Buffer.concat(this.chunks);
    [this.chunks, this.length] = [[all.subarray(length)], all.length - length];
    return all.subarray(0, length);
  }

  /** Between two questions it must not keep a command from exiting. It ends when its input closes. */
  holdProcess(isHeld: boolean): void {
    const { child } = this;
    for (const handle of [child, child.stdin, child.stdout, child.stderr])
      (handle as Partial<Record<'ref' | 'unref', () => void>>)[isHeld ? 'ref' : 'unref']?.();
  }

  close(): void {
    this.child.stdin.end();
  }

  private async until(isMet: () => boolean): Promise<void> {
    while (!isMet()) {
      if (this.failure) throw this.failure;
      await new Promise<void>((resolve) => (this.wake = resolve));
    }
  }
}
