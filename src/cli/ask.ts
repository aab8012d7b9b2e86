import path from 'node:path';
import { InvalidArgumentError, Option, type Command } from 'commander';
import { landingRules, type LandingSettings } from '../config/landing';
import { readDocument } from '../config/read-document';
import type { OutputOf } from '../controller/catalogue';
import type { Client } from '../controller/client';
import type { GoalResult } from '../ea/goals/view';
import { Refusal } from '../operations/refusal';
import { afterAwake } from '../system/clock';
import { Disposables } from '../system/disposable';
import { messageOf } from '../system/errors';
import { bestOf, finish, judge, permission, seconds } from './command';
import { findEa } from './eas';
import { duration } from './figures';
import { tellResult, watchGoal } from './follow-goal';
import { goalFields } from './goal-text';
import { offerInit } from './init';
import { print, printJson, tell } from './output';
import { canPrompt } from './prompt';
import { reportInterrupted, EXIT, interruption, wasInterrupted, withController, type Flags } from './session';
import { OR_STANDARD_INPUT, textOf } from './standard-input';

const GOAL_ID = /^[a-z0-9-]+-[0-9a-f]{6}$/;

interface AskFlags extends Flags {
  agent?: string;
  ea?: string;
  file?: string;
  issue?: number;
  continue?: string | true;
  base?: string;
  includeUncommitted?: true;
  land?: LandingSettings['land'];
  model?: string;
  budget?: number;
  timeout?: number;
  bestOf?: string[];
  judge?: string;
}

/** Whom a goal's requests go to. `thread` is absent for the EA's own chat. */
interface Asked {
  name: string;
  thread?: string;
}

export function addAskCommand(program: Command): void {
  program
    .command('ask')
    .description('give the executive assistant a goal, and print its answer and the result when all work is done')
    .argument('[text]', `the goal; ${OR_STANDARD_INPUT}`)
    .option('--file <file>', 'read the goal, or more of it, from this file')
    .option('--issue <number>', 'make this issue on GitHub or Gitea the goal', issueNumber)
    .option('--continue [goal]', 'ask for more on that goal (default: the newest)')
    .option('--base <ref>', 'start from this branch and land on it, or start from this tag or commit')
    .addOption(
      new Option('--include-uncommitted', 'start from your uncommitted files, which Cadre does not change').conflicts(
        'base',
      ),
    )
    .addOption(
      new Option('--land <mode>', 'what happens to verified work (default: the setting landing.land)').choices(
        landingRules.shape.land.options,
      ),
    )
    .option('--model <id>', 'the model of the executive assistant, and of its workers on the same backend')
    .option(
      '--budget <usd>',
      'stop and ask once the goal has cost this many US dollars (default: the setting limits.goalCost)',
      amount,
    )
    .addOption(bestOf('every task'))
    .addOption(judge())
    .option('--timeout <duration>', 'stop the work after this long, such as 30m', seconds)
    .option('--ea <name>', 'which executive assistant (default: the active one)')
    .option('--agent <backend>', 'the backend that the executive assistant runs on')
    .addOption(permission())
    .action((text: string | undefined, _options, command: Command) =>
      finish(command, (flags) => readAndAsk(text, flags)),
    );
}

function amount(text: string): number {
  if (!/^(\d+\.?\d*|\.\d+)$/.test(text) || Number(text) === 0)
    throw new InvalidArgumentError('It must be a number of US dollars above 0, such as 5 or 0.50.');
  return Number(text);
}

function issueNumber(text: string): number {
  if (!/^#?[1-9]\d{0,8}$/.test(text))
    throw new InvalidArgumentError("It must be an issue's number, such as 12. Give an issue's address as the text.");
  return Number(text.replace('#', ''));
}

async function readAndAsk(argument: string | undefined, flags: AskFlags): Promise<number> {
  const { file, continue: earlier } = flags;
  // In `ask --continue "text"`, the option has taken the text for its goal.
  if (argument === undefined && file === undefined && typeof earlier === 'string' && !GOAL_ID.test(earlier))
    return readAndAsk(earlier, { ...flags, continue: true });
  if (flags.timeout === 0) throw new Refusal('--timeout must be more than 0.');
  const parts = [argument && (await textOf(argument)), file !== undefined && (await textIn(file))];
  const text = parts.filter(Boolean).join('\n\n');
  if (text.trim() === '' && flags.issue === undefined)
    throw new Refusal(
      'The goal cannot be blank. Give it as text, as "-" for standard input, or with --file or --issue.',
    );
  return ask(text, flags);
}

async function textIn(file: string): Promise<string> {
  try {
    return (await readDocument(path.resolve(file))).replace(/\r\n?/g, '\n').trim();
  } catch (error) {
    throw new Refusal(`Cannot read the goal from ${file}: ${messageOf(error)}`);
  }
}

function ask(words: string, flags: AskFlags): Promise<number> {
  const interrupted = interruption();
  return withController(flags, { command: 'ask', isBrief: true }, async (client, { controller }) => {
    // The EA is addressed by its key, so that the goal stays with it if another EA becomes the active one.
    const ea = await findEa(client, flags.ea);
    await offerInit(client);
    if (wasInterrupted()) return reportInterrupted(flags);
    if (flags.agent !== undefined) await client.call('set_backend', { backend: flags.agent, name: `#${ea.key}` });
    const { base, land, model, budget, timeout, issue } = flags;
    const options = {
      base,
      land,
      model,
      budget,
      best_of: flags.bestOf,
      judge: flags.judge,
      issue,
      text: words.trim() === '' ? undefined : words,
      continue: flags.continue,
      include_uncommitted: flags.includeUncommitted,
    };
    const { id, name, thread, text, estimate } = await client.call('open_goal', { name: `#${ea.key}`, ...options });
    if (estimate !== undefined) tell(estimate);
    const asked = { name, thread: thread || undefined };
    const watching = new Disposables();
    try {
      watching.add(watchGoal(client, await client.call('get_goal', { goal: id })));
      const timedOut = new Promise<number>((resolve) => {
        if (timeout !== undefined) watching.add(afterAwake(timeout * 1000, () => resolve(timeout)));
      });
      const mail = await (thread === ''
        ? client.call('send_input', { name, text })
        : client.call('send_on_thread', { name, thread, text, model }));
      // If this process holds the folder, it also waits for work that is on no thread, which would end when it exits.
      const awaited = { ...asked, only_thread: controller === undefined };
      const waiting = new AbortController();
      const answered = client
        .call('await_goal', { goal: id, attending: canPrompt() }, waiting.signal)
        .then(() => client.call('await_answer', awaited, waiting.signal));
      const answer = await Promise.race([answered, interrupted, timedOut]);
      watching.dispose();
      if (typeof answer !== 'object') {
        const code = await stop(client, id, asked, answer, flags);
        // A wait that went on would be taken for that of another command.
        waiting.abort();
        await Promise.allSettled([answered]);
        return code;
      }
      const goal = await client.call('get_goal', { goal: id });
      // The mail of a failed goal is withdrawn, so that it does not run by surprise with the next request. A goal that
      // is out of budget keeps its mail, to go on with later.
      if (answer.undelivered.includes(mail.id) && !goal.isOutOfBudget)
        await client.call('withdraw_mail', { name, id: mail.id });
      return reportAnswer(answer, goal, flags);
    } finally {
      watching.dispose();
    }
  });
}

/** Prints an EA's answer and the result of its goal, and gives the exit code. */
export function reportAnswer(
  { output, held, ...answer }: Pick<OutputOf<'await_answer'>, 'success' | 'output' | 'error' | 'held'>,
  goal: GoalResult | undefined,
  { json }: Flags,
): number {
  const success = answer.success && (goal?.success ?? true);
  const error = answer.error ?? (success ? undefined : goal?.problems.join(' '));
  for (const worker of held) tell(`Warning: "${worker.name}" has not finished. ${worker.problem}`);
  if (json) printJson({ success, output, error, held, ...(goal && goalFields(goal)) });
  else if (output) print(output);
  if (answer.error !== undefined && !goal?.isOutOfBudget) tell(`Error: ${answer.error}`);
  if (goal && (answer.success || goal.isOutOfBudget || goal.changes.length > 0)) tellResult(goal);
  return success ? EXIT.success : EXIT.failed;
}

/** Ctrl-C, or the seconds of `--timeout`, call the work off. Any other signal leaves it to be resumed. */
async function stop(
  client: Client,
  id: string,
  { name, thread }: Asked,
  cause: NodeJS.Signals | number,
  flags: Flags,
): Promise<number> {
  const isTimeout = typeof cause === 'number';
  if (isTimeout || cause === 'SIGINT') {
    const { threads } = await client.call('list_threads', { name });
    const isAlone = thread === undefined || threads.every((each) => each === thread);
    tell(isAlone ? 'Stopping all agents…' : "Stopping this goal's work. Other goals keep running…");
    await (isAlone ? client.call('stop_all', { name }) : client.call('stop_thread', { thread }));
  }
  const goal = await client.call('get_goal', { goal: id });
  const error = isTimeout ? `It was stopped after ${duration(cause)} (--timeout).` : 'Interrupted.';
  if (isTimeout) return reportAnswer({ success: false, output: '', error, held: [] }, goal, flags);
  if (flags.json) printJson({ success: false, output: '', error, held: [], ...goalFields(goal) });
  return EXIT.interrupted;
}
