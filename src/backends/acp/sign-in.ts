import { client } from '@agentclientprotocol/sdk';
import { onAbort } from '../../system/abort';
import type { Launch } from '../../system/child';
import { describeExit } from '../../system/child';
import { quoteCommand } from '../../system/shell-line';
import { BackendError } from '../contract';
import { answerElicitations } from './elicitation';
import { agentLaunch, type Setup } from './launch';
import { isTerminalMethod, Link } from './link';

/** Signs in with a process of its own. The agent stores the credentials, so the next one starts signed in. */
export async function signIn(methodId: string, setup: Setup): Promise<void> {
  const { preset, context } = setup;
  const launch = await agentLaunch(setup, 'account');
  const { command, cwd, env } = launch;
  const subcommand = preset.terminalSignIn?.[methodId];
  if (subcommand) return runInTerminal({ command, args: [...launch.program.args, ...subcommand], cwd, env }, setup);

  const app = answerElicitations(client({ name: 'cadre' }), (question, signal) =>
    context.askPermission(question, AbortSignal.any([signal, context.signal])),
  );
  const interactive = await Link.start(setup, launch, app, async (link) => {
    const { authMethods = [] } = await link.initialize();
    const method = authMethods.find(({ id }) => id === methodId);
    if (!method) {
      const offered = authMethods.map(({ id }) => id).join(', ') || 'none';
      const message = `${preset.label} has no sign-in method "${methodId}". It offers: ${offered}.`;
      throw new BackendError({ kind: 'failed', message });
    }
    if (!isTerminalMethod(method)) {
      // An agent that cannot open a browser logs the address to visit.
      link.process.logged.on((text) => context.terminal.print(text));
      await link.wait((agent) => agent.request('authenticate', { methodId }));
    }
    await link.process.end('was stopped');
    return isTerminalMethod(method) ? method : undefined;
  });
  if (!interactive) return;
  const args = [...launch.args, ...(interactive.args ?? [])];
  return runInTerminal({ command, args, cwd, env: { ...env, ...interactive.env } }, setup);
}

async function runInTerminal(launch: Launch, { preset, context }: Setup): Promise<void> {
  context.terminal.announce(quoteCommand([launch.command, ...launch.args]));
  const running = await context.terminal.run(launch);
  const stopListening = onAbort(context.signal, () => void running.end());
  const exit = await running.exited;
  stopListening();
  if (context.signal.aborted) {
    await running.end();
    throw new BackendError({ kind: 'failed', message: `Signing in to ${preset.label} was cancelled.` });
  }
  if (exit.code !== 0) {
    const message = `The sign-in to ${preset.label} ${describeExit(exit)}. Its terminal shows why.`;
    throw new BackendError({ kind: 'failed', message });
  }
}
