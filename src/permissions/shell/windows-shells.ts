import { quoteCommand } from '../../system/shell-line';

export type WindowsShell = 'powershell' | 'cmd';

interface Syntax {
  label: string;
  /** At the start of the text, each with what Bash writes for it. */
  operators: [RegExp, string][];
  /** One word in which nothing expands. */
  word: RegExp;
  /** A whole word, with its quotes removed. */
  valueOf(word: string): string;
  /** Whether the shell does nothing with these words but pass them on. */
  passesOn(program: string, args: string[]): boolean;
}

const REDIRECTION = /^[\d*]?>>?(?![&>])/;
const ENTERS = /^(?:cd|chdir|sl|set-location)$/i;
/** What the two shells have for running their arguments as a command, now or later. */
const RUNS_WORDS =
  /^(?:\.|call|for|if|return|throw|exit|start|saps|start-process|iex|icm|invoke-(?:expression|command)|[sn]al|(?:set|new)-alias)$/i;
/** PowerShell reads typographic quotes and dashes as plain ones, and has more kinds of space than Bash. */
const MISLEADING = /[\u2013-\u2015\u2018-\u201e]|(?![ \t\r\n])[\s\p{Cc}\p{Cf}]/u;

const SYNTAX: Record<WindowsShell, Syntax> = {
  powershell: {
    label: 'PowerShell',
    operators: [
      [/^(?:;|\r\n?|\n)/, '\n'],
      [/^(?:[\d*]>&1|[\d*]?> *\$null)(?=[\s;|]|$)/i, '2>&1'],
    ],
    word: /^(?:'(?:[^']|'')*'|"[^"`$]*"|(?![@#~\]]|\.['"])[^\s'"`$(){},;&|<>]+(?:'[^']*'|"[^"`$]*")?)(?=[\s;|&]|$)/,
    valueOf: (word) =>
      word.startsWith("'") ? word.slice(1, -1).replaceAll("''", "'") : word.replace(/(['"])(.*)\1$/s, '$2'),
    passesOn: (program, args) =>
      args.every(
        (arg) =>
          // Windows PowerShell hands these on unescaped, so they would split or join the arguments.
          !/"|\s.*\\$|^--%$/s.test(arg) &&
          // A bracket ends an option and begins another argument.
          !/^-(?!-).*[[\]]/.test(arg) &&
          // They name something other than a file of the current folder.
          !/^(?:env|function|alias|variable|cert|hk(?:lm|cu)|wsman|temp|-\w+):|^\w+::|^[a-z]:(?![\\/])/i.test(arg) &&
          // A batch file, which npm is, reads an argument with no space in it as more of its line.
          (!/^\S*[&|<>^]\S*$|[\r\n]/.test(arg) || /^(?:git|rg|select-string)$/i.test(program)),
      ),
  },
  cmd: {
    label: 'cmd.exe',
    operators: [
      [/^(?:&(?!&)|\r\n?|\n)/, '\n'],
      [/^(?:\d>&\d|\d?> *nul)(?=[\s&|]|$)/i, '2>&1'],
    ],
    word: /^(?:[^\s"^()<>&|]|"[^"\r\n]*"(?!"))+(?=[\s&|]|$)/,
    valueOf: (word) => word.replaceAll('"', ''),
    passesOn: (program, args) => !/^@|[,;=]/.test(program) && !args.some((arg) => /^[a-z]:(?![\\/])/i.test(arg)),
  },
};

export function labelOf(shell: WindowsShell): string {
  return SYNTAX[shell].label;
}

/**
 * The Bash line that does the same, if this one holds no more than commands with fixed words, chains, pipes and
 * redirections of output. Variables, blocks, escapes and all else give undefined.
 */
export function asBash(line: string, shell: WindowsShell): string | undefined {
  const syntax = SYNTAX[shell];
  // Programs take a backslash before a quote as an escape, where neither shell does.
  if (MISLEADING.test(line) || /\\["']/.test(line) || (shell === 'cmd' && /%.*%/s.test(line))) return undefined;
  const parts: string[] = [];
  let words: string[] = [];
  let redirections: string[] = [];
  let rest = line;
  const take = (pattern: RegExp): string | undefined => {
    rest = rest.replace(/^[ \t]+/, '');
    const found = pattern.exec(rest)?.[0];
    rest = rest.slice(found?.length ?? 0);
    return found;
  };
  for (let hasEnded = false; !hasEnded;) {
    hasEnded = take(/^$/) !== undefined;
    const operator = hasEnded ? '' : (take(/^(?:&&|\|\|?)/) ?? syntax.operators.find(([each]) => take(each))?.[1]);
    if (operator === '2>&1' && words.length === 0) return undefined;
    if (operator === '2>&1') redirections.push(operator);
    else if (operator !== undefined) {
      const command = commandAsBash(words, syntax);
      if (command === undefined) return undefined;
      parts.push(command, ...redirections, operator);
      [words, redirections] = [[], []];
    } else if (words.length > 0 && take(REDIRECTION)) {
      const target = pathAsBash(syntax.valueOf(take(syntax.word) ?? ''));
      if (target === undefined) return undefined;
      redirections.push(`> ${target}`);
    } else {
      // Without the call operator, a quoted first word is a value.
      if (shell === 'powershell' && words.length === 0 && !take(/^&(?= )/) && /^['"[+!\d-]/.test(rest))
        return undefined;
      const word = take(syntax.word);
      if (word === undefined) return undefined;
      words.push(syntax.valueOf(word));
    }
  }
  return parts.join(' ');
}

function commandAsBash([program, ...args]: string[], syntax: Syntax): string | undefined {
  if (program === undefined) return '';
  if (RUNS_WORDS.test(program) || !syntax.passesOn(program, args)) return undefined;
  if (!ENTERS.test(program))
    return quoteCommand([program.replaceAll('\\', '/').replace(/^([\w-]+)\.(?:exe|cmd)$/i, '$1'), ...args]);
  const [folder = '', ...more] = args.filter((arg) => !/^(?:\/d|-(?:literal)?path)$/i.test(arg));
  const target = more.length === 0 ? pathAsBash(folder) : undefined;
  return target && `cd ${target}`;
}

/** PowerShell expands a pattern here even in quotes, and a colon may name a drive that is no disk. */
function pathAsBash(file: string): string | undefined {
  const isFixed = /^(?:[a-z]:[\\/]|(?![~-]))[^*?[\]:]*$/i.test(file) && file !== '';
  return isFixed ? quoteCommand([file.replaceAll('\\', '/')]) : undefined;
}
