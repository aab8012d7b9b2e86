import fs from 'node:fs/promises';
import path from 'node:path';
import { z } from 'zod';
import { isEa } from '../../agents/hierarchy';
import { readWhole, search } from '../../chat/transcript-search';
import { Refusal } from '../../operations/refusal';
import { messageOf } from '../../system/errors';
import { agentName, operation } from './context';

export const readTranscript = operation({
  name: 'read_transcript',
  description: "Read a page of an agent's chat: the newest entries, or those before entry number `before`.",
  for: 'people',
  readOnly: true,
  input: z.strictObject({
    name: agentName,
    before: z.int().min(0).optional(),
    limit: z.int().min(1).max(10_000).default(100),
  }),
  run: ({ name, before, limit }, { org, scope }) => org.member(scope.find(name)).chat.transcript.page(limit, before),
});

export const searchTranscript = operation({
  name: 'search_transcript',
  description:
    "Search an agent's chat for a text, ignoring case. Returns the numbers of the matching entries, newest first.",
  for: 'people',
  readOnly: true,
  input: z.strictObject({ name: agentName, query: z.string().min(1), limit: z.int().min(1).default(10_000) }),
  run: ({ name, ...wanted }, { org, scope, signal }) =>
    search(org.member(scope.find(name)).chat.transcript, wanted, signal),
});

export const exportTranscript = operation({
  name: 'export_transcript',
  description: "Write an agent's whole chat to a file, as Markdown.",
  for: 'people',
  input: z.strictObject({
    name: agentName,
    file: z
      .string()
      .refine((file) => path.isAbsolute(file), 'it must be an absolute path')
      .describe('It is replaced if it exists.'),
  }),
  async run({ name, file }, { org, scope, signal }) {
    const { entryMarkdown } = await import('../../chat/entry-markdown.lazy');
    const agent = scope.find(name);
    const speaker = isEa(agent) ? 'Executive assistant' : agent.name;
    const parts: string[] = [];
    await readWhole(org.member(agent).chat.transcript, signal, (_n, entry) => {
      const markdown = entryMarkdown(entry, speaker);
      if (markdown) parts.push(`\n${markdown}\n`);
      return true;
    });
    await fs.writeFile(file, `# Chat: ${speaker}\n${parts.toReversed().join('')}`).catch((error: unknown) => {
      throw new Refusal(`Cannot write ${file}: ${messageOf(error)}`);
    });
    return { file, entries: parts.length };
  },
});
