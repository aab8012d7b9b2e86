import type { RemoteTests } from '../changes/shared';
import { Obstacle } from '../changes/verdict';
import type { JobHandler } from './follower';
import { LeakError, outgoing } from './outgoing';
import type { RunnerPool } from './pool';
import { Secrets } from './secrets';
import { RemoteError } from './server';

/** A change that has waited this long for the server or the git remote is offered again. */
const PAUSE_MS = 30_000;
const FAILED = 'It cannot be verified on a runner.';

export async function verifyOnRunner(
  pool: RunnerPool,
  ...[commit, rules, { signal, display }, allowsHost]: Parameters<RemoteTests['verify']>
): ReturnType<RemoteTests['verify']> {
  const { services } = pool;
  const handler: JobHandler = {
    onBegun: ({ name }, lost) =>
      display?.print(`${lost ? `The runner ${lost.name} was lost. ` : ''}This runs on the runner ${name}.\r\n`),
    onMessage(message) {
      if (message.kind === 'announce') display?.announce(message.line);
      if (message.kind === 'text') display?.print(message.text);
    },
    answer: async (request, until) => request.kind === 'host' && allowsHost(request.name, until),
  };
  try {
    const broker = await pool.broker(signal);
    const { repository } = broker;
    const secrets = await Secrets.of(await services.environment(), repository, rules.copy);
    const files = { head: commit, tree: await repository.git.treeOf(commit) };
    const job = await outgoing({ services, repository, secrets }, files, rules);
    const outcome = await broker.run({ ...job, kind: 'verify' }, undefined, handler, signal);
    signal.throwIfAborted();
    if (outcome?.kind === 'verify') return outcome.result;
    // Trying again could cost another runner, so only a person does that.
    throw new Obstacle(`${FAILED} ${outcome?.kind === 'broken' ? outcome.message : 'It gave no result.'}`);
  } catch (error) {
    if (!(error instanceof RemoteError)) throw error;
    if (error instanceof LeakError) {
      display?.print(`${error.message} It is verified here.\r\n`);
      return undefined;
    }
    const until = Date.now() + PAUSE_MS;
    throw new Obstacle(`${FAILED} ${error.message}`, () => Promise.resolve(Date.now() < until));
  }
}
