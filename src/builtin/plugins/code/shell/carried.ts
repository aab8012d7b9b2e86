import type { PermissionQuestion } from '../../../../permissions/action';
import { stepsOf } from '../../../../permissions/shell/steps';
import type { Environment } from '../../../../system/child';
import { redact } from '../../../../system/redact';
import { quoteCommand } from '../../../../system/shell-line';
import type { ShellSnapshot } from './snapshot';

/** New values by name; `undefined` for a variable that was unset. */
type Changes = Map<string, string | undefined>;

const VARIABLE_NAME = /^[A-Za-z_]\w*$/;
/** The shell's own bookkeeping, and what would make Bash run or read a line otherwise than the gate has read it. */
const NEVER_CARRIED = /^(?:_|PWD|SHLVL|BASH.*|ENV|SHELLOPTS|POSIXLY_CORRECT|CDPATH|GLOBIGNORE|IFS|PS4|CADRE_.*)$/;

/** The directory and variables that one command leaves to the next. */
export class Carried {
  /** Set by a script, a function or the like, so that the gate has not seen them. */
  private unjudged: Changes = new Map();

  constructor(
    public cwd: string,
    public env: Environment,
  ) {}

  take(command: string, before: ShellSnapshot, after: ShellSnapshot): void {
    const named = namedIn(command, this.cwd);
    const judged: Changes = new Map();
    for (const name of new Set([...Object.keys(before.env), ...Object.keys(after.env)])) {
      if (before.env[name] === after.env[name] || !VARIABLE_NAME.test(name) || NEVER_CARRIED.test(name)) continue;
      (named.has(name) || name === 'OLDPWD' ? judged : this.unjudged).set(name, after.env[name]);
    }
    this.apply(judged);
    this.cwd = after.cwd || this.cwd;
  }

  /** A changed PATH or NODE_OPTIONS changes what an allowed command does, so it is judged as if it were spelled out. */
  question(): PermissionQuestion | undefined {
    if (this.unjudged.size === 0) return undefined;
    const lines = [...this.unjudged].map(([name, value]) =>
      quoteCommand(value === undefined ? ['unset', name] : ['export', redact(`${name}=${value}`)]),
    );
    return {
      title: `Keep ${[...this.unjudged.keys()].join(', ')} for later commands`,
      action: { kind: 'command', command: lines.join('\n'), cwd: this.cwd },
    };
  }

  /** Answers `question`. Gives the names that it was about. */
  settle(allowed: boolean): string[] {
    const changes = this.unjudged;
    this.unjudged = new Map();
    if (allowed) this.apply(changes);
    return [...changes.keys()];
  }

  private apply(changes: Changes): void {
    const kept = Object.entries(this.env).filter(([name]) => !changes.has(name));
    for (const [name, value] of changes) if (value !== undefined) kept.push([name, value]);
    this.env = Object.fromEntries(kept);
  }
}

/** The variables that the line itself exports or unsets. */
function namedIn(command: string, cwd: string): Set<string> {
  const names = stepsOf(command, cwd).flatMap((step) => {
    const [program, ...words] = step.kind === 'run' ? step.words.map(({ text }) => text) : [];
    return program === 'export' || program === 'unset' ? words.map((word) => word.replace(/\+?=.*/s, '')) : [];
  });
  return new Set(names);
}
