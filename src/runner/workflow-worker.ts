import path from 'node:path';
import { devDependencies } from '../../package.json';
import { Refusal } from '../operations/refusal';
import { connectionFor, type Visitor } from '../remote/server';
import { messageOf } from '../system/errors';
import { oneLine } from '../system/excerpt';

const PACKAGE = `@temporalio/worker@${devDependencies['@temporalio/worker']}`;

export interface WorkflowWorker {
  /** Rejects if it fails for good. */
  ended: Promise<void>;
  stop(): Promise<void>;
}

/** Temporal's worker is large and native, so only those who start a runner install it. */
async function loadWorkerLibrary(): Promise<typeof import('@temporalio/worker')> {
  try {
    return await import('@temporalio/worker');
  } catch (error) {
    throw new Refusal(
      `A runner needs Temporal's worker, which cannot be loaded (${oneLine(messageOf(error).split('\n', 1)[0] ?? '', 200)}). Install it beside Cadre: npm install --global ${PACKAGE}`,
    );
  }
}

/** Runs the steps of every job's workflow. The jobs themselves are taken by `Runner`, whose slots several task queues share. */
export async function startWorkflowWorker(
  { settings, apiKey, identity }: Omit<Visitor, 'onTrouble'>,
  installation: string,
): Promise<WorkflowWorker> {
  const { DefaultLogger, NativeConnection, Runtime, Worker } = await loadWorkerLibrary();
  // The runner itself tells of a server that is away, and decides what a signal means.
  const logger = new DefaultLogger('ERROR', () => undefined);
  Runtime.install({ logger, shutdownSignals: [], telemetryOptions: { logging: { filter: 'off', forward: {} } } });
  const connection = await NativeConnection.connect(await connectionFor({ settings, apiKey }));
  const worker = await Worker.create({
    ...{ connection, identity, namespace: settings.namespace, taskQueue: settings.taskQueue },
    workflowBundle: { codePath: path.join(installation, 'dist', 'runner', 'workflow.js') },
    // What a runner that is gone has cached must soon go to another.
    stickyQueueScheduleToStartTimeout: '1 second',
    maxConcurrentWorkflowTaskPolls: 2,
    maxCachedWorkflows: 500,
  });
  const ended = worker.run().finally(() => connection.close());
  return {
    ended,
    async stop() {
      if (worker.getState() === 'RUNNING') worker.shutdown();
      await ended;
    },
  };
}
