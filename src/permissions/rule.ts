import { parse } from 'unbash';
import { quoteCommand } from '../system/shell-line';
import { couldBe, programName, shellWord, type ShellWord } from './shell/word';

const ANY = '*';

/** An entry of `permissions.allow` or `permissions.deny`. */
export interface Rule {
  text: string;
  /** Absent when the text is not one simple command. */
  pattern?: (ShellWord | typeof ANY)[];
}

/** Rules are quoted as commands are, so `'*'` is a real asterisk. A no-break space is one that was pasted. */
export function parseRule(text: string): Rule {
  const { commands, errors } = parse(text.replaceAll('\u00a0', ' '));
  const command = commands[0]?.command;
  if (errors?.length || commands.length !== 1 || command?.type !== 'Command') return { text };
  if (!command.name || command.prefix.length > 0 || command.redirects.length > 0) return { text };
  return { text, pattern: [command.name, ...command.args].map((word) => (word.text === ANY ? ANY : shellWord(word))) };
}

/** The narrowest rule that allows these words. */
export function ruleFor(words: ShellWord[]): string {
  const end = words.findIndex((word) => word.dynamic);
  const texts = words.map((word) => word.text);
  return end < 0 ? quoteCommand(texts) : `${quoteCommand(texts.slice(0, end))} ${ANY}`;
}

export function allows({ pattern }: Rule, words: ShellWord[]): boolean {
  return matches(
    pattern,
    words,
    (expected, word) => expected.text === word.text && !expected.dynamic === !word.dynamic,
  );
}

/** Whether an allow rule spells out `nested`, which a command that it allows runs, rather than leaving it to a `*`. */
export function spellsOut({ pattern = [] }: Rule, nested: ShellWord[]): boolean {
  return pattern.some((expected, index) => index > 0 && expected !== ANY && expected.text === nested[0]?.text);
}

export function isExact({ pattern }: Rule): boolean {
  return pattern?.includes(ANY) === false;
}

/** A deny rule sees through the program's folder. It matches `maybe` where that depends on a dynamic word. */
export function forbids({ pattern }: Rule, words: ShellWord[]): 'yes' | 'maybe' | 'no' {
  const same = (expected: ShellWord, word: ShellWord): boolean =>
    word === words[0] ? programName(expected.text) === programName(word.text) : expected.text === word.text;
  if (matches(pattern, words, same)) return 'yes';
  const possible = (expected: ShellWord, word: ShellWord): boolean =>
    same(expected, word) || couldBe(word, expected.text);
  return matches(pattern, words, possible, true) ? 'maybe' : 'no';
}

/**
 * Whether the words have a rule's program, operands and options, only in another order or grouping: `rm -fr x` for
 * `rm -rf *`, or `git -C . push main --force` for `git push --force *`.
 */
export function resembles({ pattern = [] }: Rule, [name, ...args]: ShellWord[]): boolean {
  const [program, ...expected] = pattern.flatMap((word) => (word === ANY ? [] : word.text));
  if (pattern.indexOf(ANY) !== pattern.length - 1 || programName(program ?? ANY) !== programName(name?.text ?? ''))
    return false;
  const given = args.map(({ text }) => text);
  const options = new Set(given.filter(isOption).flatMap(singleOptions));
  if (
    !expected
      .filter(isOption)
      .flatMap(singleOptions)
      .every((option) => options.has(option))
  )
    return false;

  const operands = expected.filter((text) => !isOption(text));
  for (const [index, text] of given.entries()) {
    if (text === operands[0]) operands.shift();
    // A word after an option may be that option's value.
    else if (!isOption(text) && !isOption(given[index - 1] ?? '')) break;
  }
  return operands.length === 0;
}

function isOption(text: string): boolean {
  return /^-./.test(text);
}

const LONG_FORMS: Record<string, string> = { '--force': '-f', '--recursive': '-r', '-R': '-r' };

function singleOptions(text: string): string[] {
  const singles = /^-[a-zA-Z]{2,4}$/.test(text) ? Array.from(text.slice(1), (letter) => `-${letter}`) : [text];
  return singles.map((option) => LONG_FORMS[option] ?? option);
}

/** With `stretch`, a dynamic word stands for any number of words, or none. */
function matches(
  pattern: Rule['pattern'],
  words: ShellWord[],
  fits: (expected: ShellWord, word: ShellWord) => boolean,
  stretch = false,
): boolean {
  if (!pattern) return false;
  // Every place in the pattern that the words so far can lead to. A set also visits what is added while it is read.
  let places = new Set([0]);
  for (const word of words) {
    const stretches = stretch && word.dynamic !== undefined;
    const next = stretches ? places : new Set<number>();
    for (const place of places) {
      const expected = pattern[place];
      if (expected === ANY) {
        next.add(place);
        places.add(place + 1);
      } else if (expected && fits(expected, word)) next.add(place + 1);
    }
    places = next;
  }
  return [...places].some((place) => pattern.slice(place).every((expected) => expected === ANY));
}
