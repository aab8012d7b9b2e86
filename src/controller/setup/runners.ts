import os from 'node:os';
import path from 'node:path';
import type { Readiness } from '../../backends/readiness';
import type { Rules } from '../../changes/state';
import { emptyRepository, Exchange } from '../../remote/exchange';
import type { RunnerPool } from '../../remote/pool';
import { takersOf, whyNoTaker, type RunnerInfo } from '../../remote/queues';
import { connectToServer, listRunners } from '../../remote/server';
import { messageOf } from '../../system/errors';
import type { Subject } from './check';

const TRIAL: Rules = { setup: '', setupInputs: [], verify: ['git rev-parse HEAD'], land: 'review', copy: [] };

/** The whole path to the runners. With `ask`, a trial goes all the way to one that has a free slot. */
export function runnerChecks(pool: RunnerPool, ask: boolean, signal: AbortSignal): Subject[] {
  const { services } = pool;
  const settings = services.settings.current.remote;
  const listed = (async (): Promise<RunnerInfo[]> => {
    const visitor = { settings, apiKey: await services.temporalKey(), identity: `cadre@${os.hostname()}` };
    const temporal = await connectToServer({ ...visitor, onTrouble: () => undefined }, signal);
    return listRunners(temporal, settings.taskQueue, signal).finally(() => temporal.close());
  })();
  const pushed = (async (): Promise<void> => {
    if (settings.gitRemote === '') throw new Error('There is none. Set remote.gitRemote.');
    const git = await emptyRepository(path.join(services.stateDir, 'setup', 'exchange'), await services.environment());
    await new Exchange(git, settings.gitRemote, signal, () => undefined).checkPushing(signal);
  })();
  const both = Promise.allSettled([listed, pushed]);

  async function runners(): Promise<Readiness> {
    const [server, remote] = await both;
    if (server.status === 'rejected')
      return missing('They cannot be listed. Fix the connection to the Temporal server first.');
    const lack = whyNoTaker(server.value, settings.taskQueue);
    if (lack !== undefined) return missing(lack);
    const lines = server.value.map(describeRunner);
    const repository = await pool.repository();
    const isFree = takersOf(server.value).some(({ busy, slots }) => busy < slots);
    if (ask && isFree && remote.status === 'fulfilled' && typeof repository !== 'string') {
      const head = (await repository.git.resolve('HEAD')) ?? '';
      const result = await pool.verify(head, TRIAL, { signal }, () => Promise.resolve(false));
      if (result && 'evidence' in result)
        return missing(`A trial has failed on a runner: ${result.evidence} See what the runner has printed.`);
      lines.push('One of them has fetched your last commit and has run a command on it.');
    }
    return { state: 'ready', detail: lines.join('\n') };
  }

  const ready = (work: Promise<unknown>, detail: string): Promise<Readiness> =>
    work.then((): Readiness => ({ state: 'ready', detail }), failed);
  return [
    {
      id: 'temporal',
      name: 'Temporal server',
      look: () => ready(listed, `${settings.address}, namespace ${settings.namespace}`),
    },
    {
      id: 'git-remote',
      name: 'Git remote for runners',
      look: () => ready(pushed, `This machine can push to ${settings.gitRemote}.`),
    },
    { id: 'runners', name: 'Runners', look: () => runners().catch(failed) },
  ];
}

function describeRunner({ name, version, busy, slots, backends, state }: RunnerInfo): string {
  const use = state === 'finishing' ? 'finishing its last work' : `${busy} of ${slots} slots in use`;
  return `${name}: Cadre ${version}, ${use}, ${backends.join(', ') || 'no coding agent'}`;
}

function failed(error: unknown): Readiness {
  return missing(messageOf(error));
}

/** Each of these messages gives the cause, and then the fix. */
function missing(message: string): Readiness {
  const at = Math.max(message.lastIndexOf('). ') + 1, message.lastIndexOf('). ') < 0 ? message.lastIndexOf('. ') : 0);
  return at > 0
    ? { state: 'missing', detail: message.slice(0, at + 1), fix: { text: message.slice(at + 2) } }
    : {
        state: 'missing',
        detail: message,
        fix: { text: 'Correct the settings under "remote".', setting: 'remote.address' },
      };
}
