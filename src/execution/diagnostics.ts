import fs from 'node:fs';
import path from 'node:path';
import { isEa } from '../agents/hierarchy';
import type { Member } from '../agents/member';
import { entryText } from '../chat/entry-text';
import { appendLine, writeCrashDump } from '../store/diagnostics';
import { PRIVATE_DIR, PRIVATE_FILE } from '../store/layout';
import { messageOf } from '../system/errors';
import { wholePromptOf } from './briefing';

const ENTRIES_IN_A_DUMP = 20;

// What is written down about agents for whoever looks into them later. None of it may get in the way of the work.

export function noteStart(member: Member, start: { queuedMs: number; startupMs: number; ok: boolean }): void {
  const { org, agent } = member;
  const { services, backends } = org;
  const backend = backends.backendOf(agent);
  services.info(
    `"${agent.name}" (#${agent.key}) ${start.ok ? 'started' : 'failed to start'} on ${backend ?? 'no backend'} after ${start.startupMs} ms.`,
  );
  if (start.ok && isEa(agent)) void notePrompt(member);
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

async function notePrompt(ea: Member): Promise<void> {
  const { services } = ea.org;
  try {
    const prompt = await wholePromptOf(ea);
    const folder = path.join(services.stateDir, 'eas', String(ea.agent.ea));
    fs.mkdirSync(folder, PRIVATE_DIR);
    fs.writeFileSync(path.join(folder, 'prompt.md'), `${prompt}\n`, { mode: PRIVATE_FILE });
  } catch (error) {
    services.info(`The copy of the EA's prompt was not written: ${messageOf(error)}`);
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
