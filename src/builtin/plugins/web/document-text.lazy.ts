// The thread that `convert` starts. What it throws reaches that function.
import { parentPort, workerData } from 'node:worker_threads';
import '@exodus/bytes/encoding.js';
import { z } from 'zod';
import { messageOf } from '../../../system/errors';
import { decodeForDisplay, isUtf16 } from '../../../system/text';

const conversion = z.object({
  url: z.string(),
  type: z.string(),
  charset: z.string().optional(),
  bytes: z.instanceof(Uint8Array),
  whole: z.boolean().optional(),
});

async function textOf({ url, type, charset, bytes, whole = false }: z.infer<typeof conversion>): Promise<string> {
  const head = Buffer.from(bytes.subarray(0, 2048)).toString('latin1');
  if (type === 'application/pdf' || head.startsWith('%PDF-')) return pdfText(bytes);
  if (head.includes('\0') && !isUtf16(bytes))
    throw new Error(`it is ${type || 'binary data'}, not a page, a PDF or text.`);
  const isPage =
    type === '' ? /^\s*<(!doctype html|html)/i.test(head) : /^(text\/html|application\/xhtml\+xml)$/.test(type);
  const declared = isPage ? /<meta[^>]+charset=["']?([\w-]+)/i.exec(head)?.[1] : undefined;
  const text = decodeForDisplay(bytes, charset ?? declared);
  if (!isPage) return text;
  const { markdownOf } = await import('./markdown');
  return markdownOf(text, url, whole) || 'This page has no text. It may need a browser to run its scripts.';
}

async function pdfText(bytes: Uint8Array): Promise<string> {
  const { extractText } = await import('unpdf');
  const { text: pages } = await extractText(new Uint8Array(bytes));
  if (pages.every((page) => page.trim() === '')) return 'This PDF has no text. It may be a scan.';
  return pages.map((page, index) => `## Page ${index + 1} of ${pages.length}\n\n${page.trim()}`).join('\n\n');
}

textOf(conversion.parse(workerData)).then(
  (text) => parentPort?.postMessage(text),
  (error: unknown) =>
    setImmediate(() => {
      // PDF.js's errors lose their message on the way between threads.
      throw new Error(messageOf(error));
    }),
);
