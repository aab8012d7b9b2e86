import { once } from 'node:events';
import path from 'node:path';
import { Worker } from 'node:worker_threads';
import { settlesWithin } from '../../../system/abort';
import { messageOf } from '../../../system/errors';
import { installationRoot } from '../../../system/installation';
import type { Download } from './download';

const HEAP_MB = 1024;

export interface Conversion extends Download {
  /** Keep the whole page, rather than look for its article. */
  whole?: boolean;
}

/** A page as Markdown, or a PDF as text. In a thread, so that no document can freeze the window or outlast the limit. */
export async function convert(file: Conversion, seconds: number, signal: AbortSignal): Promise<string> {
  const worker = new Worker(path.join(installationRoot(), 'dist', 'document-text.lazy.js'), {
    workerData: file,
    execArgv: [],
    resourceLimits: { maxOldGenerationSizeMb: HEAP_MB },
    // PDF.js logs, and this process's output may be a protocol.
    stdout: true,
    stderr: true,
  });
  try {
    const answer = once(worker, 'message');
    if (await settlesWithin(answer, seconds * 1000, signal)) return String((await answer)[0]);
    throw new Error(`converting it took more than ${seconds} seconds.`);
  } catch (cause) {
    signal.throwIfAborted();
    throw new Error(`${file.url} could not be read: ${messageOf(cause)}`, { cause });
  } finally {
    await worker.terminate();
  }
}
