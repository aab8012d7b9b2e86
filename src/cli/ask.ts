import type { Client } from '../controller/client';
import { Disposables } from '../system/disposable';
import { print, printJson, tell } from './output';
import { showProgress } from './progress';
import { canPrompt, promptForRequests } from './prompt';
import { EXIT, interruption, withController, type Flags } from './session';

export function ask(text: string, flags: Flags & { agent?: string }): Promise<number> {
  const interrupted = interruption();
  return withController(flags, { command: 'ask' }, async (client) => {
    if (flags.agent !== undefined) await client.call('set_backend', { backend: flags.agent });
    const watching = new Disposables();
    try {
      watching.add(showProgress(client, { mentionRequests: !canPrompt() }));
      if (canPrompt()) watching.add(promptForRequests(client));
      const { id } = await client.call('send_input', { name: 'ea', text });
      const answer = await Promise.race([client.call('await_answer', {}), interrupted]);
      if (typeof answer === 'string') {
        watching.dispose();
        return await stop(client, answer, flags);
      }
      // A goal that failed must not run by surprise with the next one.
      if (answer.undelivered.includes(id)) await client.call('withdraw_mail', { name: 'ea', id });

      const { success, output, error, held } = answer;
      for (const { name, problem } of held) tell(`Warning: "${name}" has not finished. ${problem}`);
      if (flags.json) printJson({ success, output, error, held });
      else if (output) print(output);
      if (error !== undefined) tell(`Error: ${error}`);
      return success ? EXIT.success : EXIT.failed;
    } finally {
      watching.dispose();
    }
  });
}

/** Ctrl-C calls the work off. Any other signal leaves it to be resumed. */
async function stop(client: Client, signal: NodeJS.Signals, { json }: Flags): Promise<number> {
  if (signal === 'SIGINT') {
    tell('Stopping all agents…');
    await client.call('stop_all', {});
  }
  if (json) printJson({ success: false, output: '', error: 'Interrupted.', held: [] });
  return EXIT.interrupted;
}
