import { programName, type ShellWord } from './word';

/** These change every file that they name. */
const CHANGES_ALL = new Set('chmod chown ed mkdir mv patch rm rmdir shred sponge tee touch truncate unlink'.split(' '));
/** These change their last operand, or what `-t` names. */
const CHANGES_LAST = new Set(['cp', 'install', 'ln', 'rsync']);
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
  if (trigger) return args.some(({ text }) => trigger.test(text)) ? operands : [];
  return valuesOf(OUTPUT_OPTIONS.get(program) ?? [], args);
}

function valuesOf(options: string[], args: ShellWord[]): ShellWord[] {
  return args.flatMap((word, index) => {
    const [name = '', ...value] = word.text.split('=');
    if (!options.includes(name)) return [];
    const text = value.join('=');
    return value.length > 0 ? { ...word, text, home: text.startsWith('~/') } : (args[index + 1] ?? []);
  });
}
