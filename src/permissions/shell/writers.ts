import path from 'node:path';
import { programName, type ShellWord } from './word';

const REMOVES = new Set('rm del erase rd ri remove-item'.split(' '));
/** These change every file that they name. The second line has those of cmd.exe and PowerShell. */
const CHANGES_ALL = new Set([
  ...'chmod chown ed mkdir mv patch rmdir shred sponge tee touch truncate unlink'.split(' '),
  ...'md move ren ni new-item move-item rename-item set-content add-content clear-content out-file'.split(' '),
  ...REMOVES,
]);
/** These change their last operand, or what `-t` names. */
const CHANGES_LAST = new Set(['cp', 'install', 'ln', 'rsync', 'copy', 'copy-item']);
/** These change the files that they name only when given this. */
const CHANGES_WITH = new Map([
  ['sed', /^(?:-[a-zA-Z]*i|--in-place)/],
  ['perl', /^-[0-9a-z]*i/],
  ['git', /^(?:checkout|restore|rm|mv|clean)$/],
  ['find', /^-delete$/],
]);
/** These change what one of their options names. */
const OUTPUT_OPTIONS = new Map([
  ['curl', ['-o', '--output']],
  ['wget', ['-O', '--output-document', '-P']],
  ['sort', ['-o', '--output']],
  ['unzip', ['-d']],
  ['dd', ['of']],
]);

/** These subcommands of git change the checkout that it runs in. */
const CHANGES_CHECKOUT = new Set(
  'add am apply checkout cherry-pick clean commit merge mv pull rebase reset restore revert rm stash switch'.split(' '),
);

/** The arguments that a well-known program would change, if they name files. Nothing is known of any other program. */
export function changedBy(name: string, args: ShellWord[]): ShellWord[] {
  const program = programName(name);
  const operands = args.filter(({ text }) => !text.startsWith('-'));
  if (CHANGES_ALL.has(program)) return operands;
  if (CHANGES_LAST.has(program)) {
    const named = program === 'rsync' ? [] : valuesOf(['-t', '--target-directory'], args);
    return named.length > 0 ? named : operands.slice(-1);
  }
  const trigger = CHANGES_WITH.get(program);
  if (!trigger) return valuesOf(OUTPUT_OPTIONS.get(program) ?? [], args);
  const named = args.some(({ text }) => trigger.test(text)) ? operands : [];
  return program === 'git' ? [...named, ...checkoutChangedBy(args)] : named;
}

/** The arguments that a program would take away with all that is in them. */
export function removedBy(name: string, args: ShellWord[]): ShellWord[] {
  const operands = args.filter(({ text }) => !text.startsWith('-'));
  if (programName(name) !== 'mv') return REMOVES.has(programName(name)) ? operands : [];
  const [destination = operands.at(-1)] = valuesOf(['-t', '--target-directory'], args);
  return operands.filter((word) => word !== destination);
}

function checkoutChangedBy(args: ShellWord[]): ShellWord[] {
  const at = args.findIndex(({ text }, index) => !text.startsWith('-') && !/^-[cC]$/.test(args[index - 1]?.text ?? ''));
  if (!CHANGES_CHECKOUT.has(args[at]?.text ?? '')) return [];
  const [first = { text: '.' }, ...further] = valuesOf(['-C'], args.slice(0, at));
  const enter = (from: ShellWord, to: ShellWord): ShellWord =>
    to.home || to.dynamic || path.isAbsolute(to.text) ? to : { ...from, text: `${from.text}/${to.text}` };
  return [further.reduce(enter, first)];
}

function valuesOf(options: string[], args: ShellWord[]): ShellWord[] {
  return args.flatMap((word, index) => {
    const [name = '', ...value] = word.text.split('=');
    if (!options.includes(name)) return [];
    const text = value.join('=');
    return value.length > 0 ? { ...word, text, home: text.startsWith('~/') } : (args[index + 1] ?? []);
  });
}
