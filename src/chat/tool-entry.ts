import type { ToolCallUpdate } from '@agentclientprotocol/sdk';
import { z } from 'zod';
import { textOf } from '../backends/tool-text';
import { headAndTail } from '../system/excerpt';
import { isRecord } from '../system/json';
import type { ToolEntry } from './entry';

/** How much of a tool's input or output a card keeps. */
export const CARD_LIMIT = 64_000;

export const BLANK_TOOL: ToolEntry & { text: string } = {
  kind: 'tool',
  title: 'Tool call',
  toolKind: 'other',
  status: 'pending',
  input: '',
  text: '',
  diffs: [],
  locations: [],
};

const fraction = z.number().min(0).max(1);
const marked = z.object({ marks: z.array(z.object({ x: fraction, y: fraction })).max(2) });

function inputText(input: unknown): string {
  if (isRecord(input) && typeof input.command === 'string') return input.command;
  if (isRecord(input) && Object.keys(input).length === 0) return '';
  return typeof input === 'string' ? input : JSON.stringify(input, null, 2);
}

/** The fields that an update sets. An empty list never erases, since agents drop a diff once the edit is done. */
export function toolFields(update: ToolCallUpdate, workdir: string): Partial<ToolEntry & { text: string }> {
  const content = update.content ?? [];
  const diffs = content.flatMap((item) =>
    item.type === 'diff' ? { path: item.path, oldText: item.oldText ?? undefined, newText: item.newText } : [],
  );
  const images = content.flatMap((item) =>
    item.type === 'content' && item.content.type === 'image'
      ? { mimeType: item.content.mimeType, data: item.content.data, ...marked.safeParse(item.content._meta).data }
      : [],
  );
  const locations = (update.locations ?? [])
    .filter(({ path }) => path !== workdir)
    .map(({ path, line }) => ({ path, line: line ?? undefined }));
  const input = update.rawInput == null ? '' : inputText(update.rawInput);
  const text = textOf(update);
  return {
    ...(update.title && { title: update.title }),
    ...(update.kind && { toolKind: update.kind }),
    ...(update.status && { status: update.status }),
    ...(input && { input: headAndTail(input, CARD_LIMIT) }),
    ...(text && { text: headAndTail(text, CARD_LIMIT) }),
    ...(diffs.length > 0 && { diffs }),
    ...(images.length > 0 && { images }),
    ...(locations.length > 0 && { locations }),
  };
}
