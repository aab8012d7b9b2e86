import fs from 'node:fs/promises';
import path from 'node:path';
import { z } from 'zod';
import { usage, type Memory } from '../../builtin/memory';
import { message, type Message } from '../../builtin/message';
import { PRIVATE_DIR, PRIVATE_FILE } from '../../store/layout';
import { codeOf } from '../../system/errors';
import { parseJson } from '../../system/json';
import { rename } from '../../system/rename';

const FORMAT = 1;
const header = z.object({ format: z.literal(FORMAT) });
const record = z.object({ messages: z.array(message), usage });

/** A conversation on disk: a header, then a line for each change. It is written anew only when it has been compacted. */
export class MemoryFile {
  private readonly file: string;
  private saved: readonly Message[] | undefined;

  constructor(
    stateDir: string,
    readonly id: string,
  ) {
    this.file = path.join(stateDir, 'conversations', `${encodeURIComponent(id)}.jsonl`);
  }

  /** Absent if there is none in a format that this version reads. It ends before a line that is torn. */
  async load(): Promise<Memory | undefined> {
    const text = await fs.readFile(this.file, 'utf8').catch((error: unknown) => {
      if (codeOf(error) === 'ENOENT') return '';
      throw error;
    });
    const [first = '', ...lines] = text.split('\n');
    if (!header.safeParse(parseJson(first)).success) return undefined;
    const records = [];
    for (const line of lines) {
      const { data } = record.safeParse(parseJson(line));
      if (!data) break;
      records.push(data);
    }
    const last = records.at(-1);
    return last && { id: this.id, messages: records.flatMap(({ messages }) => messages), usage: last.usage };
  }

  async save({ messages, usage }: Memory): Promise<void> {
    const { saved } = this;
    // If this write fails, the next must not append to half a line.
    this.saved = undefined;
    if (saved?.every((earlier, index) => earlier === messages[index])) {
      await fs.appendFile(this.file, `${JSON.stringify({ messages: messages.slice(saved.length), usage })}\n`);
    } else {
      const text = `${JSON.stringify({ format: FORMAT })}\n${JSON.stringify({ messages, usage })}\n`;
      await fs.mkdir(path.dirname(this.file), PRIVATE_DIR);
      await fs.writeFile(`${this.file}.new`, text, { mode: PRIVATE_FILE, flush: true });
      await rename(`${this.file}.new`, this.file);
    }
    this.saved = messages;
  }
}
