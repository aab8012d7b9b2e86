import type { CommandArgument, WordPart } from 'unbash';

/** One word of a command, with its quotes removed. */
export interface ShellWord {
  text: string;
  /** Present when the shell decides at run time what it becomes: any number of words that start and end so. */
  dynamic?: { prefix: string; suffix: string };
  /** It starts with a `~` that stands for the home folder. */
  home?: boolean;
}

export function anyWords(text: string): ShellWord {
  return { text, dynamic: { prefix: '', suffix: '' } };
}

export function shellWord(node: CommandArgument): ShellWord {
  if (node.type === 'Assignment') {
    const { value } = node;
    if (node.index || value.type === 'ArrayValue' || shellWord(value).dynamic) return anyWords(node.text);
    return { text: `${node.name}${node.append ? '+=' : '='}${value.value}` };
  }
  const text = node.value;
  const parts = node.parts ?? [];
  const home = /^~(?:\/|$)/.test(node.text);
  if (parts.some(splits) || (node.text.startsWith('~') && !home)) return anyWords(text);
  const pieces = parts.flatMap(piecesOf);
  if (!pieces.includes(undefined)) return { text, home };
  const prefix = pieces.slice(0, pieces.indexOf(undefined)).join('');
  return { text, dynamic: { prefix, suffix: pieces.slice(pieces.lastIndexOf(undefined) + 1).join('') } };
}

/** The fixed start of a word such as `.cadre/*`, which is enough to tell its folder. */
export function beforeExpansion(word: ShellWord): ShellWord {
  const folder = word.dynamic?.prefix.replace(/[^/]*$/, '');
  return folder ? { text: folder, home: folder.startsWith('~/') } : word;
}

/** What a pattern such as `.git*` would give in a folder with these hidden files. A bare `*` matches none of them. */
export function hiddenMatches({ dynamic }: ShellWord, names: readonly string[]): ShellWord[] {
  const [, folder = '', start] = /^(.*\/)?(\.[^/]*)$/.exec(dynamic?.prefix ?? '') ?? [];
  if (!dynamic || start === undefined) return [];
  return names
    .filter((name) => name.startsWith(start) && name.endsWith(dynamic.suffix.replace(/\/.*/, '')))
    .map((name) => ({ text: folder + name, home: folder.startsWith('~/') }));
}

/** Whether `word` is `text`, or could turn into it. */
export function couldBe(word: ShellWord, text: string): boolean {
  if (!word.dynamic) return word.text === text;
  return word.text === text || (text.startsWith(word.dynamic.prefix) && text.endsWith(word.dynamic.suffix));
}

/** A command's name without its folder, as a file system that ignores case would find it. */
export function programName(name: string): string {
  const file = name.slice(Math.max(name.lastIndexOf('/'), name.lastIndexOf('\\')) + 1);
  return file.toLowerCase().replace(/\.(?:exe|cmd|bat|ps1)$/, '');
}

/** Whether the part can break its word into several, which then share no start or end. */
function splits(part: WordPart): boolean {
  if (part.type === 'DoubleQuoted' || part.type === 'LocaleString') {
    return part.parts.some((child) => child.type !== 'Literal' && child.text.includes('@'));
  }
  if (part.type === 'BraceExpansion') return /[$`]/.test(part.text);
  return part.type.endsWith('Expansion');
}

/** The part's fixed texts, with undefined for each stretch that varies. */
function piecesOf(part: WordPart): (string | undefined)[] {
  if (part.type === 'DoubleQuoted' || part.type === 'LocaleString') return part.parts.flatMap(piecesOf);
  const fixed = part.type === 'Literal' || part.type === 'SingleQuoted' || part.type === 'AnsiCQuoted';
  return [fixed ? part.value : undefined];
}
