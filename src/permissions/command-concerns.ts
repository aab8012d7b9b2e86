import type { PermissionMode } from '../config/backends';
import { quoteCommand } from '../system/shell-line';
import type { Action, Grant } from './action';
import type { Concern } from './concern';
import {
  editConcern,
  inWorkdir,
  inWorkspace,
  likelyProtected,
  protectedConcern,
  readConcerns,
  removalConcerns,
  unknownEditConcern,
  type Place,
} from './file-concerns';
import { onlyReads, staysIn } from './read-only';
import { allows, forbids, isExact, parseRule, resembles, ruleFor, spellsOut, type Rule } from './rule';
import { possibleCommands } from './shell/runners';
import { stepsOf, type Run, type Step } from './shell/steps';
import type { ShellWord } from './shell/word';

interface Context {
  allow: Rule[];
  deny: Rule[];
  place: Place;
  /** Where the whole line runs, if commands that only read need no rule. */
  readsIn?: string;
}

/** What the command around a step has already settled for it. Deny rules and redirections are judged regardless. */
interface Cover {
  /** The outer command is allowed, or is being asked about, word for word. */
  whole: boolean;
  rules: Rule[];
}

const UNCOVERED: Cover = { whole: false, rules: [] };
const SHOWN_LENGTH = 120;

export function commandConcerns(
  { command, cwd, shell }: Extract<Action, { kind: 'command' }>,
  policy: { default: PermissionMode; allow: string[]; deny: string[]; grants: Grant[] },
  place: Place,
): Concern[] {
  const granted = policy.grants.flatMap((grant) => (grant.kind === 'command' ? [exactRule(grant.words)] : []));
  const deny = policy.deny.filter((text) => text.trim()).map(parseRule);
  const steps = stepsOf(command, cwd, shell);
  const readsIn = policy.default === 'sandbox' && staysIn(cwd, steps) ? cwd : undefined;
  const context = { allow: [...policy.allow.map(parseRule), ...granted], deny, place, readsIn };
  // Starting somewhere else is no different from going there.
  if (!inWorkspace(cwd, place)) {
    steps.unshift({
      kind: 'run',
      words: [{ text: 'cd' }, { text: cwd }],
      assigned: false,
      transparent: false,
      nested: [],
    });
  }
  const broken = deny
    .filter((rule) => !rule.pattern)
    .map((rule): Concern => {
      return { kind: 'unclear', reason: `The rule "${rule.text}" in permissions.deny is not one simple command.` };
    });
  return [...steps.flatMap((step) => stepConcerns(step, UNCOVERED, context)), ...broken];
}

function exactRule(words: string[]): Rule {
  return { text: quoteCommand(words), pattern: words.map((text) => ({ text })) };
}

function stepConcerns(step: Step, cover: Cover, context: Context): Concern[] {
  switch (step.kind) {
    case 'run':
      return [...denyConcerns(step, context), ...allowConcerns(step, cover, context)];
    case 'write':
      return (
        step.paths?.map((file) => editConcern(file, context.place, 'redirection')) ?? [
          unknownEditConcern(step.target, context.place),
        ]
      );
    case 'change':
      return (
        step.paths?.map((file) => protectedConcern(file, context.place)) ?? [
          likelyProtected(step.target, context.place),
        ]
      ).filter((concern) => concern !== undefined);
    case 'removal':
      return step.paths.flatMap((file) => removalConcerns(file, context.place));
    case 'read':
      return (
        step.paths?.flatMap((file) => readConcerns(file, context.place)) ?? [
          { kind: 'unruled', reason: `It reads ${step.target}, which may be outside the workspace folder.` },
        ]
      );
    case 'variable':
      return cover.whole
        ? []
        : [{ kind: 'unruled', reason: 'It sets or evaluates a variable, which no rule can allow.' }];
    case 'unclear':
      return [{ kind: 'unclear', reason: `Cadre cannot tell what it would run: ${step.why}.` }];
  }
}

function denyConcerns(run: Run, { deny, place }: Context): Concern[] {
  const commands = deny.length === 0 ? [] : [run.words, ...commandsBehind(run.words, place.workdir)];
  return deny.flatMap((rule): Concern[] => {
    const named = `the rule "${rule.text}" in permissions.deny`;
    const denied = commands.find((words) => forbids(rule, words) === 'yes');
    if (denied) return [{ kind: 'forbidden', reason: `${shown(denied)} is denied by ${named}.` }];
    if (forbids(rule, run.words) === 'maybe')
      return [{ kind: 'unclear', reason: `${shown(run.words)} could match ${named} once it is expanded.` }];
    const alike = commands.find((words) => resembles(rule, words));
    return alike ? [{ kind: 'unclear', reason: `${shown(alike)} may be another way to write ${named}.` }] : [];
  });
}

/** What a runner such as `npx` or `ssh` might run: its arguments from any point on, or one of them as a line. */
function commandsBehind(words: ShellWord[], cwd: string): ShellWord[][] {
  const inSteps = (steps: Step[]): ShellWord[][] =>
    steps.flatMap((step) => (step.kind === 'run' ? [step.words, ...inSteps(step.nested)] : []));
  return possibleCommands(words).flatMap((command) => {
    const first = command[0]?.text.replace(/^--[\w-]+=/, '') ?? '';
    return /\s/.test(first) ? [command, ...inSteps(stepsOf(first, cwd))] : [command];
  });
}

function allowConcerns(run: Run, cover: Cover, context: Context): Concern[] {
  const { words, assigned } = run;
  const rules = assigned ? [] : context.allow.filter((rule) => allows(rule, words));
  const allowed =
    cover.whole ||
    run.transparent ||
    rules.length > 0 ||
    (context.readsIn !== undefined && onlyReads(run, context.readsIn, context.place)) ||
    (!assigned && cover.rules.some((rule) => spellsOut(rule, words))) ||
    run.enters?.every((directory) => inWorkdir(directory, context.place)) === true;
  const fixed = !assigned && !words.some((word) => word.dynamic);
  const whole = cover.whole || (fixed && (!allowed || rules.some(isExact)));
  const nested = run.nested.flatMap((step) => stepConcerns(step, { whole, rules }, context));
  if (allowed) return nested;

  if (assigned) {
    return [{ kind: 'unruled', reason: `No rule can allow ${shown(words)} after a VAR=value.` }, ...nested];
  }
  const grant: Grant | undefined = fixed ? { kind: 'command', words: words.map((word) => word.text) } : undefined;
  return [{ kind: 'unruled', reason: `No rule allows ${shown(words)}.`, grant, rule: ruleFor(words) }, ...nested];
}

function shown(words: ShellWord[]): string {
  const line = words.map((word) => word.text).join(' ');
  return `"${line.length > SHOWN_LENGTH ? `${line.slice(0, SHOWN_LENGTH)}…` : line}"`;
}
