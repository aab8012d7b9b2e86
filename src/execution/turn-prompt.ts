import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import type { ContentBlock } from '@agentclientprotocol/sdk';
import { childrenOf, isEa } from '../agents/hierarchy';
import type { Member } from '../agents/member';
import { mailPrompt, recapFor, typedPrompt } from '../agents/prompts';
import { slashCommandIn } from '../backends/slash-command';
import type { Attachment, Envelope } from '../chat/mail';
import { isInside, realPath } from '../system/paths';
import { briefingFor } from './briefing';

const FROM_CADRE = '[From Cadre] ';

export interface TurnPrompt {
  content: ContentBlock[];
  /** The notes that it had no place for, which the next prompt owes. */
  postponed: string[];
}

export function isSlashCommand({ mail: { from, purpose, text } }: Envelope): boolean {
  return from.kind === 'user' && purpose === 'message' && slashCommandIn(text) !== undefined;
}

/** A slash command works only as a whole prompt, so it has a turn to itself. */
export function upToSlashCommand(batch: Envelope[]): Envelope[] {
  const at = batch.findIndex(isSlashCommand);
  return at < 0 ? batch : batch.slice(0, Math.max(1, at));
}

/** `fresh`: the conversation remembers nothing from before. */
export async function promptFor(member: Member, sent: Envelope[], fresh: boolean): Promise<TurnPrompt> {
  const { org, agent, session } = member;
  const batch = forOwnWorktree(member, sent);
  if (session.knownBackend?.typesInto === 'program' || session.knownBackend?.runsCommand)
    return { content: typedPrompt(batch), postponed: [] };

  const notes = agent.notes ?? [];
  const recap = fresh && !isEa(agent) ? recapFor(agent, childrenOf(org.state, agent)) : undefined;
  const command = batch.find(isSlashCommand);
  if (command) {
    const content = await withImages(member, batch, mailPrompt([{ ...command, stage: 'waiting' }]));
    return { content, postponed: recap ? [recap.replace(FROM_CADRE, ''), ...notes] : notes };
  }
  const briefing = isEa(agent) && member.needsBriefing ? briefingFor(org, agent) : undefined;
  member.needsBriefing = false;
  const preface = [briefing, recap].filter(Boolean);
  for (const note of notes) preface.push(FROM_CADRE + note);
  const content = mailPrompt(batch, preface.join('\n\n'));
  const hasLinks = content.some(({ type }) => type === 'resource_link');
  return { content: hasLinks ? await withImages(member, batch, content) : content, postponed: [] };
}

/** For mail that joins a turn under way. */
export function steeringPrompt(member: Member, sent: Envelope[]): Promise<ContentBlock[]> {
  const batch = forOwnWorktree(member, sent);
  return withImages(member, batch, mailPrompt(batch));
}

function forOwnWorktree(member: Member, sent: Envelope[]): Envelope[] {
  if (!member.bounds) return sent;
  return sent.map((envelope) => {
    const attachments = envelope.mail.attachments?.map((attachment) => inOwnWorktree(member, attachment));
    return attachments ? { ...envelope, mail: { ...envelope.mail, attachments } } : envelope;
  });
}

/** An agent in a worktree must work on its own copy of a file. Only a link to one that it lacks stays as it is. */
function inOwnWorktree({ bounds, org, images }: Member, attachment: Attachment): Attachment {
  if (!bounds || images.holds(attachment.path)) return attachment;
  const file = realPath(attachment.path);
  if (!isInside(bounds.checkout, file) || isInside(bounds.folder, file)) return attachment;
  const own = path.join(bounds.folder, path.relative(org.services.folder, file));
  return attachment.text !== undefined || fs.existsSync(own) ? { ...attachment, path: own } : attachment;
}

/** Puts each pasted image in place of its link. One that cannot go is named, to the agent and in the chat. */
async function withImages(member: Member, batch: Envelope[], content: ContentBlock[]): Promise<ContentBlock[]> {
  const { images, chat } = member;
  const blocks: ContentBlock[] = [];
  const complaints = new Set<string>();
  for (const block of content) {
    const file = block.type === 'resource_link' ? fileURLToPath(block.uri) : undefined;
    if (file === undefined || !images.holds(file)) {
      blocks.push(block);
      continue;
    }
    const obstacle = obstacleTo(file, member, batch);
    const image = obstacle ? undefined : await images.read(file);
    if (!image) complaints.add(obstacle ?? `The image ${file} has been deleted, so it was not sent.`);
    blocks.push(image ? { type: 'image', ...image } : { type: 'text', text: `\n\nAttached image, not shown: ${file}` });
  }
  for (const complaint of complaints) chat.notice('warning', complaint);
  return blocks;
}

function obstacleTo(file: string, { agent, session, isRemote }: Member, batch: Envelope[]): string | undefined {
  // A runner finds out for itself.
  if (!isRemote && !session.conversation?.takesImages)
    return `${session.knownBackend?.label ?? 'This agent'} does not take images, so it gets only the image's path.`;
  // Mail stays until a turn on it ends, so an image that the model refuses would fail every later turn.
  const wasRefused =
    agent.outcome?.fault?.kind === 'failed' &&
    batch.some(({ mail, stage }) => stage === 'delivered' && mail.attachments?.some(({ path }) => path === file));
  return wasRefused ? 'The turn with the image failed, so this time the agent gets only its path.' : undefined;
}
