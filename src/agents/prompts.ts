import path from 'node:path';
import { pathToFileURL } from 'node:url';
import type { ContentBlock } from '@agentclientprotocol/sdk';
import { PURPOSES, senderName } from '../chat/entry-text';
import type { Attachment, Envelope, Mail } from '../chat/mail';
import { codeOf } from '../system/errors';
import { fenced, headAndTail, oneLine } from '../system/excerpt';
import { readText } from '../system/text';
import type { AgentRecord } from './state';

/** Fills the `{{placeholders}}` of the first `<role>.md` found in `folders`. */
export async function renderTemplate(folders: string[], role: string, values: Record<string, string>): Promise<string> {
  for (const folder of folders) {
    try {
      const template = await readText(path.join(folder, `${role}.md`));
      return template.replace(/\{\{(\w+)\}\}/g, (whole, name: string) => values[name] ?? whole).trim();
    } catch (error) {
      if (codeOf(error) !== 'ENOENT' && codeOf(error) !== 'ENOTDIR') throw error;
    }
  }
  throw new Error(`The prompt template ${role}.md is in none of ${folders.join(', ')}. Reinstall Cadre.`);
}

function heading({ from, purpose }: Mail): string {
  const sender = senderName(from);
  return `[${PURPOSES[purpose]} from ${sender}]`;
}

function attachmentBlock({ path: file, startLine, endLine, text }: Attachment): ContentBlock {
  if (text === undefined) return { type: 'resource_link', name: path.basename(file), uri: pathToFileURL(file).href };
  const lines = startLine === undefined ? '' : `, lines ${startLine}-${endLine ?? startLine}`;
  return { type: 'text', text: `\n\nSelected in ${file}${lines}:\n${fenced(text)}` };
}

/** A lone message from the user, or a team's task, goes as it was written: it may be a slash command or a program's input. */
export function mailPrompt(batch: Envelope[], recap?: string): ContentBlock[] {
  const blocks: ContentBlock[] = recap ? [{ type: 'text', text: `${recap}\n\n---` }] : [];
  for (const { mail, stage } of batch) {
    const repeated = stage === 'delivered';
    const isOwnVoice = mail.purpose === (mail.from.kind === 'user' ? 'message' : 'task') && mail.from.kind !== 'agent';
    const bare = isOwnVoice && batch.length === 1 && !repeated;
    let lead = blocks.length > 0 ? '\n\n' : '';
    if (!bare) lead += `${heading(mail)}\n`;
    if (repeated) lead += '(Repeated: your turn on this was cut off. Check what is already done before you go on.)\n';
    blocks.push({ type: 'text', text: lead + mail.text });
    for (const attachment of mail.attachments ?? []) blocks.push(attachmentBlock(attachment));
  }
  return blocks;
}

/** For a program that runs what it is given: only the text that was cleared for it, with nothing of Cadre's around it. */
export function typedPrompt(batch: Envelope[]): ContentBlock[] {
  const texts = batch.filter(({ mail }) => mail.purpose !== 'report').map(({ mail }) => mail.text);
  return texts.length > 0 ? [{ type: 'text', text: texts.join('\n') }] : [];
}

/** What a worker must be told again when its conversation is gone. */
export function recapFor(agent: AgentRecord, workers: AgentRecord[]): string | undefined {
  const taskIsInMail = agent.mailbox.some(({ mail }) => mail.purpose === 'task' || mail.text === agent.task);
  const parts = [
    agent.task && !taskIsInMail && `Your task:\n${agent.task}`,
    agent.task && agent.outcome?.answer && `Your last answer:\n${headAndTail(agent.outcome.answer, 4000)}`,
    workers.length > 0 &&
      `Your workers:\n${workers.map(({ name, task = '' }) => `- ${name}: ${oneLine(task, 200)}`).join('\n')}`,
  ].filter(Boolean);
  return parts.length > 0
    ? ['[From Cadre] This conversation is new, but the work is not.', ...parts].join('\n\n')
    : undefined;
}
