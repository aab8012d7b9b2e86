// Where the bytes of a file or a page become text. A process's output is read with its stream's `setEncoding('utf8')`.
import { getBOMEncoding, legacyHookDecode, normalizeEncoding, TextDecoder } from '@exodus/bytes/encoding-lite.js';
import { localDisk } from './disk';
import { codeOf } from './errors';

/** UTF-8, or what a byte order mark says. Anything else is refused, since a guess would damage it when written back. */
export function decodeText(bytes: Uint8Array, file: string): string {
  try {
    return new TextDecoder(getBOMEncoding(bytes) ?? 'utf-8', { fatal: true }).decode(bytes);
  } catch (cause) {
    throw new Error(`${file} is not UTF-8 or UTF-16 text. Save it as UTF-8.`, { cause });
  }
}

/**
 * As a browser does it, for text that is only shown: a byte order mark wins over `charset`, and a wrong byte becomes U+FFFD.
 * For a Chinese, Japanese or Korean `charset`, the caller imports the tables in `@exodus/bytes/encoding.js`.
 */
export function decodeForDisplay(bytes: Uint8Array, charset = 'utf-8'): string {
  return legacyHookDecode(bytes, normalizeEncoding(charset) ?? 'utf-8');
}

/** By its byte order mark. Such a text has zero bytes, which otherwise mean that a file is binary. */
export function isUtf16(bytes: Uint8Array): boolean {
  return getBOMEncoding(bytes)?.startsWith('utf-16') ?? false;
}

export async function readText(file: string, disk = localDisk): Promise<string> {
  return decodeText(await disk.read(file), file);
}

/** Writes in place, so that the file keeps its encoding, byte order mark, mode and links. */
export async function writeText(file: string, text: string, disk = localDisk): Promise<void> {
  let bytes: Buffer = Buffer.from(text);
  try {
    const before = await disk.read(file);
    decodeText(before, file);
    const marked = getBOMEncoding(before);
    if (marked) bytes = Buffer.from(text.replace(/^\uFEFF?/, '\uFEFF'), marked === 'utf-8' ? 'utf8' : 'utf16le');
    if (marked === 'utf-16be') bytes.swap16();
  } catch (error) {
    if (codeOf(error) !== 'ENOENT') throw error;
  }
  await disk.write(file, bytes);
}
