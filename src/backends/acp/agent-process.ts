import type { Stream } from '@agentclientprotocol/sdk';
import { settlesWithin } from '../../system/abort';
import { describeExit, type Child, type TreeMember } from '../../system/child';
import { Emitter } from '../../system/emitter';
import { messageOf } from '../../system/errors';
import { LogTail } from '../../system/log-tail';
import { Framing } from './framing';
import { MessageQueue } from './message-queue';

/** How long a pipe may lag behind the end of the process, or the process behind the end of a pipe. */
const LAG_MS = 1_000;

/** An agent's process as a stream of messages, which closes once the process has ended and all it wrote was read. */
export class AgentProcess {
  readonly stream: Stream;
  /** Its stderr, and whatever on stdout is not a message. */
  readonly logged = new Emitter<string>();
  /** Resolves when its descendants are gone too. */
  readonly ended: Promise<void>;
  readonly messages = new MessageQueue();
  private readonly log = new LogTail();
  private cause: string | undefined;

  constructor(private readonly child: Child) {
    const { messages } = this;
    const framing = new Framing({ message: (message) => messages.push(message), log: (text) => this.addLog(text) });
    this.stream = {
      readable: messages.readable,
      writable: new WritableStream({ write: (message) => void child.stdin.write(`${JSON.stringify(message)}\n`) }),
    };
    this.ended = this.watch(framing).finally(() => messages.close());
  }

  /** `cause` completes a sentence that starts with the agent's name. The first one given is kept. */
  end(cause: string): Promise<void> {
    this.cause ??= cause;
    return this.child.end().then(() => this.ended);
  }

  members(): Promise<TreeMember[] | undefined> {
    return this.child.members();
  }

  /** How it ended, with the last of its log. */
  obituary(label: string): string {
    const log = this.log.shown();
    return `${label} ${this.cause ?? 'ended'}.${log && ` Its last output:\n${log}`}`;
  }

  private async watch(framing: Framing): Promise<void> {
    const { stdin, stdout, stderr, exited } = this.child;
    const hangUp = async (cause: string) => {
      if (!(await settlesWithin(exited, LAG_MS))) await this.end(cause);
    };
    stdin.on('error', () => void hangUp('stopped reading its input'));
    stdout.on('end', () => void hangUp('closed its output'));
    stdout.setEncoding('utf8').on('data', (text: string) => {
      try {
        framing.push(text);
      } catch (error) {
        stdout.destroy();
        void this.end(messageOf(error));
      }
    });
    stderr.setEncoding('utf8').on('data', (text: string) => this.addLog(text));
    const drained = [stdout, stderr].map(
      (pipe) => new Promise((resolve) => pipe.on('end', resolve).on('close', resolve).on('error', resolve)),
    );

    const exit = await exited;
    this.cause ??= describeExit(exit);
    await this.child.end();
    await settlesWithin(Promise.all(drained), LAG_MS);
    framing.end();
  }

  private addLog(text: string): void {
    this.log.add(text);
    this.logged.emit(text);
  }
}
