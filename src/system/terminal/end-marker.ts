import { randomBytes } from 'node:crypto';
import type { Launch } from '../child';

/**
 * A pty drops unread output soon after its first process exits, and hangs up on background processes. So that process
 * is a shell, which runs the program, prints a marker with the exit code, and then stays until it is ended. Its own
 * stderr is closed off because it would add notes such as "Killed" to the program's output. It sits out a
 * hangup, which would otherwise orphan descendants before the guard has traced them.
 */
const WRAPPER = `trap : INT QUIT HUP; exec 2>/dev/null; (exec "$@" 2>&1)
printf '\\033]7777;%s;%03d\\007' "$0" $? || exit
trap - HUP; while :; do kill -STOP $$; done`;

/** Three digits and a bell. */
const CODE_LENGTH = 4;

/** Finds where a program's output ends in the stream of a terminal that stays open. */
export class EndMarker {
  private readonly nonce = randomBytes(12).toString('hex');
  private readonly opening = `\x1b]7777;${this.nonce};`;
  private held = '';
  private seen = false;

  constructor(
    private readonly onOutput: (data: string) => void,
    private readonly onExit: (code: number) => void,
  ) {}

  wrap(launch: Launch): Launch {
    return { ...launch, command: '/bin/sh', args: ['-c', WRAPPER, this.nonce, launch.command, ...launch.args] };
  }

  push(data: string): void {
    const text = this.held + data;
    const start = text.indexOf(this.opening);
    const end = start + this.opening.length + CODE_LENGTH;
    if (start >= 0 && end <= text.length) {
      this.seen = true;
      this.held = '';
      this.emit(text.slice(0, start) + text.slice(end));
      this.onExit(Number(text.slice(end - CODE_LENGTH, end - 1)));
    } else {
      const cut = start >= 0 ? start : this.partialStart(text);
      this.held = text.slice(cut);
      this.emit(text.slice(0, cut));
    }
  }

  /** Hands over what was held back in case it began the marker. */
  flush(): void {
    this.emit(this.held);
    this.held = '';
  }

  private partialStart(text: string): number {
    const escape = text.lastIndexOf('\x1b');
    return !this.seen && escape >= 0 && this.opening.startsWith(text.slice(escape)) ? escape : text.length;
  }

  private emit(data: string): void {
    if (data) this.onOutput(data);
  }
}
