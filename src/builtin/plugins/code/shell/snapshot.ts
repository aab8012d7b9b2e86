import { randomBytes } from 'node:crypto';
import path from 'node:path';
import type { Environment } from '../../../../system/child';
import type { Disk } from '../../../../system/disk';
import { codeOf } from '../../../../system/errors';
import { quoteCommand } from '../../../../system/shell-line';

/** Linux takes 128 KB in one argument, and quoting or UTF-8 can make a line four times as long. */
const INLINE_LENGTH = 20_000;

export interface ShellSnapshot {
  cwd: string;
  env: Environment;
}

/** Makes one command's shell write down its directory and variables when it starts and when it ends. */
export class SnapshotFiles {
  private readonly folder: string;

  /** `scratch` is a private folder that the shell may write to. */
  constructor(
    scratch: string,
    private readonly disk: Disk,
  ) {
    this.folder = path.join(scratch, 'shell', randomBytes(6).toString('hex'));
  }

  /** The command is one quoted word, so that whatever it holds, it cannot break the lines around it. */
  async wrap(command: string): Promise<string> {
    const script = path.join(this.folder, 'command');
    await this.disk.write(script, Buffer.from(command));
    const run = quoteCommand(command.length > INLINE_LENGTH ? ['.', script] : ['eval', command]);
    // Closing off stderr hides these from `set -x`. The trap catches `exit`; the last line, a command's own trap.
    const save = (name: string): string =>
      `{ { command pwd -P; printf '\\0'; /usr/bin/env -0; } >|${quoteCommand([path.join(this.folder, name)])} || :; } 2>/dev/null`;
    const finish = `{ set -- $?; set +x; } 2>/dev/null; ${save('after')}; exit "$1"`;
    return [save('before'), quoteCommand(['trap', save('after'), 'EXIT']), run, finish].join('; ');
  }

  /** Absent if the shell was killed or replaced by `exec`. Removes the files, since they hold the user's secrets. */
  async collect(): Promise<{ before: ShellSnapshot; after: ShellSnapshot } | undefined> {
    try {
      const [before, after] = await Promise.all([this.read('before'), this.read('after')]);
      return before && after && { before, after };
    } finally {
      await this.remove();
    }
  }

  remove(): Promise<void> {
    return this.disk.remove(this.folder);
  }

  private async read(name: string): Promise<ShellSnapshot | undefined> {
    let listing: string;
    try {
      listing = (await this.disk.read(path.join(this.folder, name))).toString();
    } catch (error) {
      if (codeOf(error) === 'ENOENT') return undefined;
      throw error;
    }
    const [cwd = '', ...entries] = listing.split('\0');
    if (entries.pop() !== '' || entries.length === 0) return undefined;
    const pairs = entries.map((entry): [string, string] => {
      const equals = entry.indexOf('=');
      return [entry.slice(0, equals), entry.slice(equals + 1)];
    });
    return { cwd: cwd.replace(/\n$/, ''), env: Object.fromEntries(pairs) };
  }
}
