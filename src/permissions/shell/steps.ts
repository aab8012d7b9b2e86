import path from 'node:path';
import { forEachChild, parse, type AndOr, type Command, type Redirect, type SyntaxNode } from 'unbash';
import { expandHome } from '../../system/paths';
import { GUARDED } from '../file-concerns';
import { evaluatesValue, holdsSubstitution, setsVariable } from './hidden-effects';
import { asBash, labelOf, type WindowsShell } from './windows-shells';
import { beforeExpansion, hiddenMatches, shellWord, type ShellWord } from './word';
import { unwrap, type Nested } from './wrappers';
import { changedBy, removedBy } from './writers';

export interface Run {
  kind: 'run';
  words: ShellWord[];
  /** A `VAR=value` comes before it. */
  assigned: boolean;
  transparent: boolean;
  /** For a `cd`: each directory that it might enter. */
  enters?: string[];
  nested: Step[];
}

/** One thing that a shell line might do. */
export type Step =
  | Run
  /** `paths` has each file that it might be, and is absent when that cannot be known. */
  | { kind: 'write' | 'read'; target: string; paths?: string[] }
  /** As `write`, but by a program's argument. */
  | { kind: 'change'; target: string; paths?: string[] }
  /** Deletes or moves each of these, with all that is in it. */
  | { kind: 'removal'; paths: string[] }
  /** Sets or evaluates a variable without a command. */
  | { kind: 'variable' }
  | { kind: 'unclear'; why: string };

/** Where the shell might be by now. Undefined when it might be anywhere. */
type Directories = string[] | undefined;

const MAX_DEPTH = 16;
const MAX_DIRECTORIES = 16;
const NOT_A_FILE = /^\/dev\/(?:null|stdin|stdout|stderr|fd\/\d+)$/;
const CHANGES_DIRECTORY = new Set(['cd', 'pushd', 'popd']);

/** Everything that a line might do, on any branch. */
export function stepsOf(line: string, cwd: string, shell?: WindowsShell): Step[] {
  return new LineReader(cwd).read(line, shell);
}

class LineReader {
  private steps: Step[] = [];
  private directories: Directories;
  private moves = 0;
  private depth = 0;
  /** Keeps nested loops from doubling the work at each level. */
  private rereading = false;
  private evaluates = false;
  private quotesCommand = false;

  constructor(cwd: string) {
    this.directories = [cwd];
  }

  read(line: string, shell?: WindowsShell): Step[] {
    const { steps } = this;
    try {
      this.script(line, shell);
    } catch (error) {
      // A sum of thousands of terms is a tree deeper than the stack.
      if (!(error instanceof RangeError)) throw error;
      this.steps = steps;
      this.unclear('it is nested too deeply');
    }
    if (line.includes('\0')) this.unclear('it holds a NUL character');
    if (this.evaluates && this.quotesCommand) this.unclear('it may evaluate quoted text as a command');
    return this.steps;
  }

  /** A line of another shell that is not understood is still read as Bash, for what deny rules can find in it. */
  private script(text: string, shell: WindowsShell | undefined): void {
    const bash = shell && asBash(text, shell);
    if (shell && bash === undefined) this.unclear(`only plain commands of ${labelOf(shell)} are understood`);
    this.visit(parse(bash ?? text));
  }

  private visit(node: SyntaxNode): void {
    if (evaluatesValue(node)) this.evaluates = true;
    if (holdsSubstitution(node)) this.quotesCommand = true;
    if (evaluatesValue(node) || setsVariable(node)) this.steps.push({ kind: 'variable' });
    const children = (): void => forEachChild(node, (child) => this.visit(child));
    switch (node.type) {
      case 'Command':
        this.command(node);
        break;
      case 'AndOr':
        this.chain(node);
        break;
      case 'Redirected':
        // They are opened before the body can change directory.
        for (const child of [...node.redirects, node.command]) this.visit(child);
        break;
      case 'Subshell':
        this.inSubshell(children);
        break;
      case 'For':
      case 'ArithmeticFor':
      case 'Select':
      case 'While':
        this.inLoop(children);
        break;
      case 'Function':
        this.anywhere(children);
        break;
      default:
        this.note(node);
        children();
    }
  }

  private note(node: SyntaxNode): void {
    if (node.type === 'Redirect') this.redirect(node);
    if (node.type === 'ExtendedGlob') this.unclear(`zsh can run a command from the pattern ${node.text}`);
    if (node.type === 'Script' && node.errors?.[0]) this.unclear(`it does not parse (${node.errors[0].message})`);
    if ('script' in node && !node.script) this.unclear('a substitution in it does not parse');
  }

  /** Gives where the shell is if this command succeeds. */
  private command(node: Command): Directories {
    forEachChild(node, (child) => this.visit(child));
    const assigned = node.prefix.some((item) => item.type === 'Assignment');
    if (!node.name) {
      if (assigned) this.steps.push({ kind: 'variable' });
      return this.directories;
    }
    return this.run([node.name, ...node.args].map(shellWord), assigned, inputOf(node)).enters ?? this.directories;
  }

  private run(words: ShellWord[], assigned: boolean, input: string[]): Run {
    const step: Run = { kind: 'run', words, assigned, transparent: false, nested: [] };
    const [name, ...args] = words;
    if (!name) return step;
    this.steps.push(step);
    if (name.dynamic) this.unclear(`the command ${name.text} is known only when it runs`);
    if (CHANGES_DIRECTORY.has(name.text)) {
      step.enters = name.text === 'cd' && !assigned ? this.destinations(args) : undefined;
      this.directories = union(this.directories, step.enters);
      this.moves++;
    }
    this.noteChanges(name.text, args);
    const wrapping = unwrap(name.text, args);
    if (!wrapping) return step;

    step.transparent = wrapping.transparent === true && !assigned;
    const outer = this.steps;
    const follow = (): void => {
      for (const nested of wrapping.nested) this.follow(nested, input);
    };
    this.steps = step.nested;
    if (++this.depth > MAX_DEPTH) this.unclear('its commands are nested too deeply');
    else if (wrapping.elsewhere) this.anywhere(follow);
    else if (wrapping.transparent) this.inSubshell(follow);
    else follow();
    this.depth--;
    this.steps = outer;
    return step;
  }

  private noteChanges(name: string, args: ShellWord[]): void {
    for (const word of changedBy(name, args).flatMap((each) => [each, ...hiddenMatches(each, GUARDED)]))
      this.steps.push({ kind: 'change', target: word.text, paths: this.pathsOf(beforeExpansion(word)) });
    for (const word of removedBy(name, args)) this.steps.push({ kind: 'removal', paths: this.pathsOf(word) ?? [] });
  }

  private follow(nested: Nested, input: string[]): void {
    switch (nested.kind) {
      case 'command':
        this.run(nested.words, nested.assigned === true, input);
        break;
      case 'script':
        if (nested.source.dynamic) this.unclear('a nested script is known only when it runs');
        this.script(nested.source.text, nested.shell);
        break;
      case 'input':
        this.unclear('a shell takes commands from its input');
        for (const text of input) this.visit(parse(text));
        break;
      case 'unclear':
        this.unclear(nested.why);
    }
  }

  /** After `cd a &&` the shell is surely in `a`, until an `||` or the end of the chain. */
  private chain({ commands, operators }: AndOr): void {
    let anyOutcome = this.directories;
    commands.forEach((command, index) => {
      let onSuccess: Directories;
      if (command.type === 'Command') onSuccess = this.command(command);
      else this.visit(command);
      anyOutcome = union(anyOutcome, this.directories);
      const sure = operators[index] === '&&' && operators[index - 1] !== '||';
      this.directories = sure ? (onSuccess ?? this.directories) : anyOutcome;
    });
  }

  private inSubshell(body: () => void): void {
    const { directories, moves } = this;
    body();
    this.directories = directories;
    this.moves = moves;
  }

  /** A body that changes directory may start its next round anywhere. */
  private inLoop(body: () => void): void {
    const { moves } = this;
    if (!this.rereading) body();
    if (this.rereading) this.anywhere(body);
    else if (this.moves !== moves) {
      this.rereading = true;
      this.anywhere(body);
      this.rereading = false;
    }
  }

  /** Reads a body that runs in an unknown directory. */
  private anywhere(body: () => void): void {
    const { directories, moves } = this;
    this.directories = undefined;
    body();
    this.directories = this.moves === moves ? directories : undefined;
  }

  private destinations(args: ShellWord[]): Directories {
    const [target, ...extra] = args[0]?.text === '--' ? args.slice(1) : args;
    if (!target || extra.length > 0 || target.text.startsWith('-')) return undefined;
    // Unlike opening a file, `cd` folds `..` before it follows symlinks.
    return this.pathsOf(target)?.map((directory) => path.resolve(directory));
  }

  private redirect({ operator, target }: Redirect): void {
    if (!target || (target.parts?.length === 1 && target.parts[0]?.type === 'ProcessSubstitution')) return;
    const word = shellWord(target);
    if (NOT_A_FILE.test(word.text) || (operator.endsWith('&') && /^(?:\d+-?|-)$/.test(word.text))) return;
    const kind = operator === '<' || operator === '<&' ? 'read' : 'write';
    this.steps.push({ kind, target: word.text, paths: this.pathsOf(word) });
  }

  private pathsOf({ text, dynamic, home }: ShellWord): string[] | undefined {
    if (dynamic) return undefined;
    if (home) return [expandHome('~') + text.slice(1)];
    return path.isAbsolute(text) ? [text] : this.directories?.map((directory) => directory + path.sep + text);
  }

  private unclear(why: string): void {
    this.steps.push({ kind: 'unclear', why });
  }
}

function union(a: Directories, b: Directories): Directories {
  const all = a && b && [...new Set([...a, ...b])];
  return all && all.length <= MAX_DIRECTORIES ? all : undefined;
}

/** The texts of a command's here-documents and here-strings. */
function inputOf({ redirects }: Command): string[] {
  return redirects.flatMap((redirect) => {
    if (redirect.type === 'HereDoc') return [redirect.body.text];
    return redirect.type === 'HereString' && redirect.target ? [redirect.target.value] : [];
  });
}
