import fs from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { decodeText } from '../system/text';
import { MAX_DOCUMENT_BYTES, TOO_LARGE } from './limits';

/** A team file's text. It may be a pipe, so its size is known only by reading, which stops at the limit. */
export async function readDocument(file: string): Promise<string> {
  const bytes = await buffer(fs.createReadStream(file, { end: MAX_DOCUMENT_BYTES }));
  if (bytes.length > MAX_DOCUMENT_BYTES) throw new Error(`${file}: ${TOO_LARGE}`);
  return decodeText(bytes, file);
}

/** A settings file's text. A repository may link that name to a pipe or a device, which would never end. */
export function readDocumentSync(file: string): string {
  const stats = fs.statSync(file);
  if (stats.size > MAX_DOCUMENT_BYTES) throw new Error(`${file}: ${TOO_LARGE}`);
  if (!stats.isFile()) throw new Error(`${file} is not a file.`);
  return decodeText(fs.readFileSync(file), file);
}
