import { setTimeout as sleep } from 'node:timers/promises';
import { keysymOf } from '../keys';
import type { Display } from './display';

const CHUNK = 200;
/** How long programs get to read the keys that were typed, before those keys come to mean something else. */
const CATCH_UP_MS = 400;

/**
 * Types any text. For a character that the keyboard lacks, xdotool 3 borrows a key and gives it back at once, so a busy
 * program reads nothing or the wrong one. This lends unused keys to such characters until `restore`.
 */
export class Typist {
  /** The keys that had no meaning, and those of them that are free for another character. */
  private unused: readonly number[] = [];
  private spare: number[] = [];
  private readonly lent = new Map<string, number>();
  private typedAt = 0;

  constructor(private readonly display: Display) {}

  async type(text: string, signal: AbortSignal): Promise<void> {
    const characters = Array.from(text.replace(/\r\n?/g, '\n'));
    while (characters.length > 0) {
      const input = characters.splice(0, await this.prepare(characters.slice(0, CHUNK), signal)).join('');
      // xdotool 3 types "\n" as the key Linefeed, which most programs do not take for Enter.
      await this.display.run('xdotool', ['type', '--file', '-'], { input: input.replaceAll('\n', '\r'), signal });
      this.typedAt = performance.now();
    }
  }

  async restore(): Promise<void> {
    if (this.unused.length === 0) return;
    await this.catchUp();
    const input = this.unused.map((code) => `keycode ${code} =\n`).join('');
    this.lent.clear();
    this.unused = this.spare = [];
    await this.display.run('xmodmap', ['-'], { input });
  }

  /** Lends keys for as many of these as it can, and says how many can now be typed. */
  private async prepare(characters: string[], signal: AbortSignal): Promise<number> {
    const needsKey = (character: string): boolean => character > '~' && !this.lent.has(character);
    const [first = ''] = characters;
    if (this.spare.length === 0 && needsKey(first)) {
      if (this.unused.length === 0) this.unused = await this.unusedKeys(signal);
      else await this.catchUp();
      if (this.unused.length === 0) throw new Error(`The keyboard has no unused key to type "${first}" with.`);
      this.spare = [...this.unused];
      this.lent.clear();
    }
    let input = '';
    let count = 0;
    for (const character of characters) {
      if (needsKey(character)) {
        const code = this.spare.pop();
        if (code === undefined) break;
        this.lent.set(character, code);
        // Twice, or X11 takes a capital letter for the shifted form of a small one.
        input += `keycode ${code} = ${keysymOf(character)} ${keysymOf(character)}\n`;
      }
      count++;
    }
    if (input) await this.display.run('xmodmap', ['-'], { input, signal });
    return count;
  }

  private async unusedKeys(signal: AbortSignal): Promise<number[]> {
    const table = (await this.display.run('xmodmap', ['-pke'], { signal })).toString();
    return [...table.matchAll(/^keycode +(\d+) = *$/gm)].map(([, code]) => Number(code)).filter((code) => code > 8);
  }

  private catchUp(): Promise<void> {
    return sleep(Math.max(0, this.typedAt + CATCH_UP_MS - performance.now()));
  }
}
