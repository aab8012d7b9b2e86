import fs from 'node:fs';
import path from 'node:path';
import { realPath } from '../../system/paths';
import type { CheckoutPaths } from './checkout-paths';

/** A word that holds a path, with the start that stands for the home folder, if it has one. */
const PATH_WORD = /(?<=^|[\s=:'"(])(~|\$HOME|\$\{HOME\}|[\w.-]*)((?:\/[^\s/'";&|():$]+)+)/g;
const PYTHON_PROGRAM = /^(.*)\/bin\/(?:activate|pytest|(?:python|pip)[\d.]*)$/;
const COPIES = /^\s*(?:cp|ln|rsync)\s/;
const BETWEEN_COMMANDS = /(&&|\|\||[;\n])/;

/** Reads and changes the paths in `setup` and `verify` lines. `folder` is the workspace folder. */
export class Lines {
  constructor(
    private readonly paths: CheckoutPaths,
    private readonly place: { folder: string; home: string },
  ) {}

  /** The first Python environment whose programs the lines run by their path, other than to make a new one. */
  pythonIn(lines: string[]): string | undefined {
    const text = lines.join('\n').replace(/\S+ -m ?venv\b/g, '');
    const words = [...text.matchAll(PATH_WORD)].map(([, start = '', rest = '']) => this.expand(start, rest));
    return words.map((word) => this.environmentOf(word)).find((found) => found !== undefined);
  }

  /**
   * A folder of the checkout that the command copies or links. Cadre could not rewrite the links and paths in it, which
   * would lead back to the checkout.
   */
  folderTakenBy(line: string): string | undefined {
    const copying = line.split(BETWEEN_COMMANDS).filter((command) => COPIES.test(command));
    return [...copying.join('\n').matchAll(PATH_WORD)]
      .map(([, start = '', rest = '']) => this.expand(start, rest))
      .filter((word) => path.isAbsolute(word) && this.paths.counterpart(realPath(word)) !== undefined)
      .find((word) => !fs.statSync(word, { throwIfNoEntry: false })?.isFile());
  }

  /** The line with the worktree in place of the checkout, and `python.layer` in place of `python.named`. Copying a file stays. */
  turn(line: string, python: { named?: string; layer?: string }): string {
    const turnWord = (word: string, start: string, rest: string): string => {
      const target = this.expand(start, rest);
      if (!path.isAbsolute(target)) return word;
      if (python.layer !== undefined && python.named !== undefined && this.environmentOf(target) === python.named)
        return path.join(python.layer, 'bin', path.basename(target));
      return this.paths.counterpart(realPath(target)) ?? this.paths.counterpart(target) ?? word;
    };
    return line
      .split(BETWEEN_COMMANDS)
      .map((command) => (COPIES.test(command) ? command : this.paths.inText(command.replace(PATH_WORD, turnWord))))
      .join('');
  }

  private expand(start: string, rest: string): string {
    return (/^[~$]/.test(start) ? this.place.home : start) + rest;
  }

  private environmentOf(program: string): string | undefined {
    const prefix = PYTHON_PROGRAM.exec(program)?.[1];
    const folder = prefix === undefined ? undefined : realPath(path.resolve(this.place.folder, prefix));
    return ['pyvenv.cfg', 'conda-meta'].some((mark) => folder && fs.existsSync(path.join(folder, mark)))
      ? folder
      : undefined;
  }
}
