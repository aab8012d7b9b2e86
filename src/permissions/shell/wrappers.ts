import type { WindowsShell } from './windows-shells';
import { anyWords, programName, type ShellWord } from './word';

/** What a command runs besides itself. */
export type Nested =
  | { kind: 'command'; words: ShellWord[]; assigned?: boolean }
  | { kind: 'script'; source: ShellWord; shell?: WindowsShell }
  /** A shell that takes its commands from its input. */
  | { kind: 'input' }
  | { kind: 'unclear'; why: string };

export interface Wrapping {
  nested: Nested[];
  /** It does nothing but run what is nested, so it needs no rule of its own. */
  transparent?: boolean;
  /** What is nested runs in another directory, or at another time. */
  elsewhere?: boolean;
}

interface Syntax {
  /** Options that take a value: a letter, or a long name. */
  valued?: string;
  /** Options whose value is a shell line. */
  scripts?: string;
  /** Options that change the directory. */
  moves?: string;
  /** Options with which no command is run. */
  inert?: string;
  /** Options that start a shell when no command follows. `true` when it always does. */
  shell?: string | true;
  /** Words between the options and the command. */
  operands?: number;
  /** The command's words are joined and given to a shell. */
  joins?: boolean;
}

const SWITCH_USER: Syntax = {
  valued: 'g G s u w group supp-group shell user whitelist-environment',
  scripts: 'c command session-command',
  moves: 'l login',
  shell: true,
  operands: 1,
};

const WRAPPERS = new Map(
  Object.entries<Syntax>({
    builtin: {},
    busybox: {},
    caffeinate: { valued: 't w' },
    chroot: { valued: 'userspec groups', operands: 1, shell: true },
    chrt: { operands: 1, inert: 'p pid' },
    command: { inert: 'v V' },
    doas: { valued: 'a C u', shell: 's' },
    env: { valued: 'a u C P argv0 unset chdir', scripts: 'S split-string', moves: 'C chdir' },
    eval: { joins: true },
    exec: { valued: 'a' },
    flock: { valued: 'w E timeout wait conflict-exit-code', scripts: 'c command', operands: 1 },
    ionice: { valued: 'c n class classdata', inert: 'p P u' },
    nice: { valued: 'n adjustment' },
    nocorrect: {},
    noglob: {},
    nohup: {},
    script: { valued: 'B E I O T m o', scripts: 'c command', operands: 1, shell: true },
    setsid: {},
    stdbuf: { valued: 'i o e input output error' },
    strace: { valued: 'a b e E I o O p P s S u X' },
    su: SWITCH_USER,
    sudo: {
      valued:
        'C D g h p R r T t U u chdir chroot close-from command-timeout group host other-user prompt role type user',
      moves: 'D R i chdir chroot login',
      shell: 's i shell login',
    },
    taskset: { operands: 1, inert: 'p pid' },
    time: { valued: 'f o format output' },
    timeout: { valued: 'k s kill-after signal', operands: 1 },
    unbuffer: {},
    watch: { valued: 'n q interval equexit', joins: true },
    xargs: { valued: 'a d E I J L n P R S s arg-file delimiter max-args max-chars max-procs process-slot-var' },
  }),
);

const SHELLS = new Set(['sh', 'bash', 'dash', 'zsh', 'ksh', 'mksh', 'ash']);
const FOREIGN_SHELLS = new Set(['fish', 'csh', 'tcsh', 'nu']);
/** Anywhere else, a file named `bash` may be anything. */
const SYSTEM_PROGRAM = /^(?:(?:\/usr(?:\/local)?|\/opt\/homebrew)?\/bin\/)?[a-z]+$/;
const WINDOWS_PROGRAM =
  /^(?:c:\/(?:windows\/system32(?:\/windowspowershell\/v1\.0)?|program files\/(?:powershell\/[\w-]+|windowsapps\/microsoft\.powershell_[\w.]+))\/)?[a-z]+(?:\.exe)?$/i;
/** For each shell of Windows: the option that its line follows, and those that may come before. */
const WINDOWS_OPTIONS = {
  powershell: { line: /^-c(?:ommand)?$/i, harmless: /^-no(?:profile|logo|ninteractive)$/i },
  cmd: { line: /^\/c$/i, harmless: /^\/[dqs]$/i },
};
const HARMLESS_SHELL_OPTION = /^(?:-[celuxo]+|--login|--norc|--noprofile|--posix)$/;

/** Looks through a command that runs other commands. Undefined for any other command. */
export function unwrap(name: string, args: ShellWord[]): Wrapping | undefined {
  const program = programName(name);
  if (SHELLS.has(program)) return unwrapShell(name, args);
  if (program === 'pwsh' || program === 'powershell') return unwrapWindowsShell(name, 'powershell', args);
  if (program === 'cmd') return unwrapWindowsShell(name, 'cmd', args);
  if (FOREIGN_SHELLS.has(program)) return { nested: [{ kind: 'unclear', why: `${program} is not read as Bash` }] };
  if (program === 'source' || program === '.') return { nested: scriptFile(args[0]) };
  if (program === 'find') return unwrapFind(args);
  if (program === 'trap' || program === 'alias') return { nested: deferredScripts(program, args), elsewhere: true };
  const syntax = WRAPPERS.get(program);
  return syntax && unwrapPrefix(program, syntax, args);
}

function unwrapShell(name: string, args: ShellWord[]): Wrapping {
  let transparent = SYSTEM_PROGRAM.test(name);
  let letters = '';
  let index = 0;
  for (let word = args[0]; word && !word.dynamic && /^[-+]/.test(word.text); word = args[index]) {
    index++;
    if (word.text === '--' || word.text === '-') break;
    if (word.text === '--version' || word.text === '--help') return { nested: [] };
    transparent &&= HARMLESS_SHELL_OPTION.test(word.text);
    if (!word.text.startsWith('--')) {
      letters += word.text;
      index += word.text.replace(/[^oO]/g, '').length;
    } else if (word.text === '--rcfile' || word.text === '--init-file') index++;
  }
  const operand = args[index];
  if (letters.includes('c') && operand) return { nested: [{ kind: 'script', source: operand }], transparent };
  return { nested: letters.includes('s') ? [{ kind: 'input' }] : scriptFile(operand) };
}

function unwrapWindowsShell(name: string, shell: WindowsShell, args: ShellWord[]): Wrapping {
  const { line, harmless } = WINDOWS_OPTIONS[shell];
  const [option, ...words] = args.slice(args.findIndex(({ text }) => !harmless.test(text)));
  // The words reach cmd.exe with quotes and escapes that it does not take off again.
  const isAltered = shell === 'cmd' && words.some(({ text }) => (words.length > 1 ? /["\s]/ : /"/).test(text));
  if (!option || !line.test(option.text) || words.length === 0 || isAltered)
    return { nested: [{ kind: 'unclear', why: `${programName(name)} is not given a plain line` }] };
  const transparent = SYSTEM_PROGRAM.test(name) || WINDOWS_PROGRAM.test(name.replaceAll('\\', '/'));
  return { nested: [{ kind: 'script', source: joined(words), shell }], transparent };
}

/** A script in a file is a program like any other, unless the file is really a stream. */
function scriptFile(file: ShellWord | undefined): Nested[] {
  if (file?.dynamic) return [{ kind: 'unclear', why: `the script ${file.text} is known only when it runs` }];
  return !file || /(?:^|\/)(?:dev|proc)\//.test(file.text) ? [{ kind: 'input' }] : [];
}

function unwrapFind(args: ShellWord[]): Wrapping {
  const nested: Nested[] = [];
  let words: ShellWord[] | undefined;
  for (const word of args) {
    if (!words) {
      if (/^-(?:exec|ok)(?:dir)?$/.test(word.text)) nested.push({ kind: 'command', words: (words = []) });
    } else if (word.text === ';' || (word.text === '+' && words.at(-1)?.text === '{}')) words = undefined;
    else words.push(word.text.includes('{}') ? anyWords(word.text) : word);
  }
  return { nested, elsewhere: args.some(({ text }) => text === '-execdir' || text === '-okdir') };
}

function deferredScripts(program: 'trap' | 'alias', args: ShellWord[]): Nested[] {
  const operands = args.filter(({ text }) => !text.startsWith('-'));
  if (program === 'trap') return operands.length > 1 && operands[0] ? [{ kind: 'script', source: operands[0] }] : [];
  return operands
    .filter(({ text, dynamic }) => dynamic ?? text.includes('='))
    .map((word) => ({ kind: 'script', source: { ...word, text: `${word.text.replace(/^[^=]*=/, '')} "$@"` } }));
}

function unwrapPrefix(program: string, syntax: Syntax, args: ShellWord[]): Wrapping {
  const { options, rest } = readOptions(syntax, args);
  const given = (names: string | undefined): Option | undefined => options.find(({ name }) => isAmong(name, names));
  if (given(syntax.inert)) return { nested: [] };

  const nested: Nested[] = [];
  const skipped = args.slice(0, args.length - rest.length);
  if (skipped.some(({ dynamic }) => dynamic?.prefix === '')) {
    nested.push({ kind: 'unclear', why: `what ${program} runs depends on a word that is known only when it runs` });
  }
  const script = given(syntax.scripts)?.value;
  const start = syntax.joins ? 0 : rest.findIndex(({ text }) => !/^[^=/]+=/.test(text));
  const words = start < 0 ? [] : rest.slice(start);
  if (script) nested.push({ kind: 'script', source: joined([script, ...words]) });
  else if (syntax.joins) nested.push({ kind: 'script', source: joined(words) });
  else if (words.length > 0) {
    nested.push({
      kind: 'command',
      words: program === 'xargs' ? withInput(words, options) : words,
      assigned: start > 0,
    });
  } else if (syntax.shell === true || given(syntax.shell)) nested.push({ kind: 'input' });
  return { nested, elsewhere: given(syntax.moves) !== undefined || program === 'chroot' };
}

interface Option {
  name: string;
  value?: ShellWord;
}

/** Reads options as getopt does, and skips the operands that come before the command. */
function readOptions(syntax: Syntax, args: ShellWord[]): { options: Option[]; rest: ShellWord[] } {
  const takesValue = (name: string): boolean => isAmong(name, syntax.valued) || isAmong(name, syntax.scripts);
  const options: Option[] = [];
  let operands = syntax.operands ?? 0;
  let index = 0;
  for (let word = args[0]; word; word = args[index]) {
    const { text } = word;
    if (!text.startsWith('-') && operands-- <= 0) break;
    index++;
    if (text === '--') return { options, rest: args.slice(index + Math.max(0, operands)) };
    if (text.startsWith('--')) {
      const [name = '', ...value] = text.split('=');
      if (value.length > 0) options.push({ name, value: { ...word, text: value.join('=') } });
      else options.push({ name, value: takesValue(name) ? args[index++] : undefined });
    } else if (text.startsWith('-')) {
      for (let at = 1; at < text.length; at++) {
        const name = text.charAt(at);
        const attached = at + 1 < text.length ? { ...word, text: text.slice(at + 1) } : undefined;
        options.push({ name, value: takesValue(name) ? (attached ?? args[index++]) : attached });
        if (takesValue(name)) break;
      }
    }
  }
  return { options, rest: args.slice(index) };
}

/** `option` is a letter, or `--` and a long name, which getopt lets one cut short. */
function isAmong(option: string, names = ''): boolean {
  const long = option.startsWith('--');
  return names.split(' ').some((name) => (long ? name.length > 1 && `--${name}`.startsWith(option) : name === option));
}

function joined(words: ShellWord[]): ShellWord {
  const text = words.map((word) => word.text).join(' ');
  return words.some((word) => word.dynamic) ? anyWords(text) : { text };
}

/** xargs adds words from its input: in place of a marker, or else at the end. */
function withInput(words: ShellWord[], options: Option[]): ShellWord[] {
  const replace = options.find(({ name }) => isAmong(name, 'I J i replace'));
  if (!replace) return [...words, anyWords('…')];
  const marker = replace.value?.text ?? '{}';
  return words.map((word) => (word.text.includes(marker) ? anyWords(word.text) : word));
}
