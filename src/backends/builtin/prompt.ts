import type { ContentBlock } from '@agentclientprotocol/sdk';
import fs from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { imageTypeOf, MAX_IMAGE_BYTES } from '../../builtin/images';
import type { ToolImage } from '../../builtin/tool';
import type { Workplace } from '../../builtin/workplace';
import { messageOf } from '../../system/errors';

interface Prompt {
  text: string;
  images: ToolImage[];
}

const TEXT_BYTES = 50_000;

/** ACP's blocks as one message. A linked file goes along if it is small and may be read; else only its path does. */
export async function readPrompt(blocks: ContentBlock[], workplace: Workplace, signal: AbortSignal): Promise<Prompt> {
  const prompt: Prompt = { text: '', images: [] };
  for (const block of blocks) {
    const { text = '', images = [] } = await readBlock(block, workplace, signal);
    prompt.text += text;
    prompt.images.push(...images);
  }
  return prompt;
}

async function readBlock(block: ContentBlock, workplace: Workplace, signal: AbortSignal): Promise<Partial<Prompt>> {
  switch (block.type) {
    case 'text':
      return { text: block.text };
    case 'image':
      return { images: [{ mimeType: block.mimeType, data: block.data }] };
    case 'resource':
      return { text: attached(block.resource.uri, 'text' in block.resource ? block.resource.text : undefined) };
    case 'resource_link':
      if (!block.uri.startsWith('file:')) return { text: attached(block.uri) };
      return readFile(fileURLToPath(block.uri), workplace, signal).catch((error: unknown) => ({
        text: attached(`${block.name}, which could not be read (${messageOf(error)})`),
      }));
    default:
      return { text: attached(`${block.type}, which you cannot read`) };
  }
}

async function readFile(file: string, workplace: Workplace, signal: AbortSignal): Promise<Partial<Prompt>> {
  const mimeType = imageTypeOf(file);
  const stat = await fs.stat(file);
  if (!stat.isFile() || stat.size > (mimeType ? MAX_IMAGE_BYTES : TEXT_BYTES)) return { text: attached(file) };
  const question = { title: `Read ${file}`, action: { kind: 'read' as const, paths: [file] }, toolKind: 'read' };
  if (!(await workplace.askPermission({ ...question, losesReason: true }, signal)).allowed)
    return { text: attached(file) };
  if (mimeType) return { text: attached(file), images: [{ mimeType, data: await fs.readFile(file, 'base64') }] };
  const text = await workplace.files.read(file);
  return { text: attached(file, text.includes('\0') ? undefined : text) };
}

function attached(name: string, text?: string): string {
  return `\n\nAttached: ${name}${text === undefined ? '' : `\n<attachment>\n${text}\n</attachment>`}`;
}
