import { randomUUID } from 'node:crypto';
import type { Command } from 'commander';
import type { OutputOf } from '../controller/catalogue';
import type { Client } from '../controller/client';
import { Disposables } from '../system/disposable';
import { finish, permission } from './command';
import { findEa } from './eas';
import { tellUnlanded } from './landing';
import { print, printJson, tell } from './output';
import { showProgress } from './progress';
import { canPrompt, promptForRequests } from './prompt';
import { EXIT, interruption, withController, type Flags } from './session';
import { OR_STANDARD_INPUT, textOf } from './standard-input';

export function addAskCommand(program: Command): void {
  program
    .command('ask')
    .description('give the executive assistant a goal, and print its answer when all work is done')
    .argument('<text>', OR_STANDARD_INPUT)
    .option('--ea <name>', 'which executive assistant (default: the active one)')
    .option('--agent <backend>', 'the backend that the executive assistant runs on')
    .addOption(permission())
    .action((text: string, _options, command: Command) =>
      finish(command, async (flags) => ask(await textOf(text), flags)),
    );
}

function ask(text: string, flags: Flags & { agent?: string; ea?: string }): Promise<number> {
  const interrupted = interruption();
  return withController(flags, { command: 'ask', isBrief: true }, async (client) => {
    // By its key, so that the goal stays with this EA if another becomes the active one.
    const ea = await findEa(client, flags.ea);
    const [name, thread] = [`#${ea.key}`, `ask:${randomUUID()}`];
    if (flags.agent !== undefined) await client.call('set_backend', { backend: flags.agent, name });
    const watching = new Disposables();
    try {
      watching.add(showProgress(client, { mentionRequests: !canPrompt(), ea: ea.id }));
      if (canPrompt()) watching.add(promptForRequests(client));
      const { id } = await client.call('send_on_thread', { name, thread, text });
      const answer = await Promise.race([client.call('await_answer', { name, thread }), interrupted]);
      if (typeof answer === 'string') {
        watching.dispose();
        return await stop(client, { name, thread }, answer, flags);
      }
      // A goal that failed must not run by surprise with the next one.
      if (answer.undelivered.includes(id)) await client.call('withdraw_mail', { name, id });
      return await reportAnswer(client, answer, flags);
    } finally {
      watching.dispose();
    }
  });
}

/** Prints an EA's answer, and gives the exit code. */
export async function reportAnswer(client: Client, answer: OutputOf<'await_answer'>, { json }: Flags): Promise<number> {
  const { success, output, error, held } = answer;
  for (const worker of held) tell(`Warning: "${worker.name}" has not finished. ${worker.problem}`);
  if (json) printJson({ success, output, error, held });
  else if (output) print(output);
  if (error !== undefined) tell(`Error: ${error}`);
  await tellUnlanded(client);
  return success ? EXIT.success : EXIT.failed;
}

/** Ctrl-C calls the work off. Any other signal leaves it to be resumed. */
async function stop(
  client: Client,
  { name, thread }: { name: string; thread: string },
  signal: NodeJS.Signals,
  { json }: Flags,
): Promise<number> {
  if (signal === 'SIGINT') {
    const { threads } = await client.call('list_threads', { name });
    const isAlone = threads.every((each) => each === thread);
    tell(isAlone ? 'Stopping all agents…' : "Stopping this goal's work. That of others goes on…");
    await (isAlone ? client.call('stop_all', { name }) : client.call('stop_thread', { thread }));
  }
  if (json) printJson({ success: false, output: '', error: 'Interrupted.', held: [] });
  return EXIT.interrupted;
}
