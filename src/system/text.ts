import fs from 'node:fs/promises';
import path from 'node:path';
import { codeOf } from './errors';

interface Encoding {
  name: string;
  mark: Buffer;
  encode(text: string): Buffer;
}

const UTF8: Encoding = { name: 'utf-8', mark: Buffer.alloc(0), encode: (text) => Buffer.from(text) };
const MARKED: Encoding[] = [
  { ...UTF8, mark: Buffer.from([0xef, 0xbb, 0xbf]) },
  { name: 'utf-16le', mark: Buffer.from([0xff, 0xfe]), encode: (text) => Buffer.from(text, 'utf16le') },
  { name: 'utf-16be', mark: Buffer.from([0xfe, 0xff]), encode: (text) => Buffer.from(text, 'utf16le').swap16() },
];

function encodingOf(bytes: Buffer): Encoding {
  return MARKED.find(({ mark }) => bytes.subarray(0, mark.length).equals(mark)) ?? UTF8;
}

/** UTF-8, or what a byte order mark says. Anything else is refused, since a guess would damage it when written back. */
export function decodeText(bytes: Buffer, file: string): string {
  try {
    return new TextDecoder(encodingOf(bytes).name, { fatal: true }).decode(bytes);
  } catch (cause) {
    throw new Error(`${file} is not UTF-8 or UTF-16 text. Save it as UTF-8.`, { cause });
  }
}

export async function readText(file: string): Promise<string> {
  return decodeText(await fs.readFile(file), file);
}

/** Writes in place, so that the file keeps its encoding, byte order mark, mode and links. */
export async function writeText(file: string, text: string): Promise<void> {
  let encoding = UTF8;
  try {
    const before = await fs.readFile(file);
    decodeText(before, file);
    encoding = encodingOf(before);
  } catch (error) {
    if (codeOf(error) !== 'ENOENT') throw error;
    await fs.mkdir(path.dirname(file), { recursive: true });
  }
  const body = encoding.mark.length > 0 ? text.replace(/^\uFEFF/, '') : text;
  await fs.writeFile(file, Buffer.concat([encoding.mark, encoding.encode(body)]));
}
