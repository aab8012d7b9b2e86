import path from 'node:path';
import { inWorkdir, type Place } from './file-concerns';
import type { Run, Step } from './shell/steps';

/** The programs that only read, each with the short options that would make it write, run another or follow links. */
const PROGRAMS: Record<string, string> = {
  cat: '',
  head: '',
  tail: '',
  wc: '',
  nl: '',
  ls: 'L',
  pwd: '',
  echo: '',
  grep: 'RS',
  rg: 'Lz',
};
const GIT_COMMANDS = ['status', 'log', 'diff', 'show', 'blame', 'grep', 'ls-files', 'ls-tree', 'rev-parse'];
const FIND_OPTIONS = /^-(?:i?name|i?path|type|m(?:ax|in)depth|size|empty|not|o|a|or|and|prune|print)$/;
/** Programs take abbreviations of long options, so those are allowed by name. */
const LONG_OPTIONS = new Set([
  ...[
    '',
    'all',
    'cached',
    'staged',
    'stat',
    'short',
    'porcelain',
    'branch',
    'oneline',
    'graph',
    'decorate',
    'name-only',
    'name-status',
  ],
  ...[
    'format',
    'pretty',
    'since',
    'author',
    'max-count',
    'abbrev-ref',
    'show-toplevel',
    'no-pager',
    'color',
    'no-color',
    'count',
  ],
  ...[
    'files',
    'glob',
    'type',
    'hidden',
    'include',
    'exclude',
    'exclude-dir',
    'line-number',
    'ignore-case',
    'files-with-matches',
    'lines',
  ],
]);

/** Whether a line never leaves the folder that it starts in, so that each of its relative paths is known. */
export function staysIn(cwd: string, steps: Step[]): boolean {
  return steps.every((step) => {
    if (step.kind !== 'run') return true;
    const moves = /^(?:cd|pushd|popd|env)$/.test(step.words[0]?.text ?? '');
    return (!moves || step.enters?.every((folder) => folder === cwd) === true) && staysIn(cwd, step.nested);
  });
}

/** Whether a command is one of a fixed list that only reads, and names nothing outside the agent's folder. */
export function onlyReads({ words, assigned }: Run, cwd: string, place: Place): boolean {
  if (assigned || words.some((word) => word.dynamic)) return false;
  const [program = '', ...args] = words.map((word) => word.text);
  const isInFolder = (arg: string): boolean => {
    if (arg.startsWith('-')) return !/^-[^=]*\/|=[/~]|\.\./.test(arg);
    return !arg.startsWith('~') && inWorkdir(path.isAbsolute(arg) ? arg : cwd + path.sep + arg, place);
  };
  if (!inWorkdir(cwd, place) || !args.every(isInFolder)) return false;
  const options = args.filter((arg) => arg.startsWith('-'));
  const lacks = (letters: string): boolean =>
    options.every((option) =>
      option.startsWith('--')
        ? LONG_OPTIONS.has(option.slice(2).split('=')[0] ?? '')
        : !Array.from(letters).some((letter) => option.includes(letter)),
    );
  if (program === 'find') return options.every((option) => FIND_OPTIONS.test(option));
  if (program === 'sed')
    return args[0] === '-n' && /^\d+(?:,(?:\d+|\$))?p$/.test(args[1] ?? '') && options.length === 1;
  // In a subfolder, git could take the files there for a repository, and obey its settings.
  if (program === 'git')
    return (
      GIT_COMMANDS.includes(args[args[0] === '--no-pager' ? 1 : 0] ?? '') &&
      place.resolve(cwd) === place.resolve(place.workdir) &&
      lacks('O')
    );
  return Object.hasOwn(PROGRAMS, program) && lacks(PROGRAMS[program] ?? '');
}
