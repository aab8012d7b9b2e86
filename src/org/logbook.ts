import path from 'node:path';
import { appendLine, writeCrashDump } from '../store/diagnostics';
import { messageOf } from '../system/errors';
import { entryText } from './entry-text';
import type { Member } from './member';

const ENTRIES_IN_A_DUMP = 20;

// What is written down about agents for whoever looks into them later. None of it may get in the way of the work.

export function noteStart({ org, agent }: Member, start: { queuedMs: number; startupMs: number; ok: boolean }): void {
  const { services, roster } = org;
  const backend = roster.backendOf(agent);
  services.info(
    `"${agent.name}" (#${agent.key}) ${start.ok ? 'started' : 'failed to start'} on ${backend ?? 'no backend'} after ${start.startupMs} ms.`,
  );
  if (!services.settings.current.metrics.spawn) return;
  try {
    appendLine(path.join(services.stateDir, 'metrics', 'spawn.jsonl'), {
      timestamp: new Date().toISOString(),
      agent_name: agent.name,
      ea_id: agent.ea,
      backend,
      resumed: agent.conversation !== undefined,
      queued_ms: start.queuedMs,
      startup_ms: start.startupMs,
      success: start.ok,
    });
  } catch (error) {
    services.info(`A spawn metric was not written: ${messageOf(error)}`);
  }
}

export function noteCrash({ org: { services }, agent, chat }: Member, cause: string): void {
  try {
    const last = chat.transcript.page(ENTRIES_IN_A_DUMP).entries.map(({ entry }) => entryText(entry).slice(-2000));
    const file = writeCrashDump(
      services.stateDir,
      `agent ${agent.name}`,
      [cause, 'The end of its chat:', ...last].join('\n\n'),
    );
    services.info(`"${agent.name}" (#${agent.key}) crashed. See ${file}`);
  } catch (error) {
    services.info(`A crash dump was not written: ${messageOf(error)}`);
  }
}
