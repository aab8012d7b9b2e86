import { isUtf8 } from 'node:buffer';
import type { Files } from '../../../../system/agent-files';
import type { Disk } from '../../../../system/disk';
import { decodeText, isUtf16 } from '../../../../system/text';

const MAX_BYTES = 16 * 1024 * 1024;
const NOT_ASCII = /\P{ASCII}+/gu;

/** A file's text as the user sees it, and the way to write it back in the same encoding. */
export interface TextFile {
  text: string;
  /** What the model should know about the encoding. */
  note?: string;
  /** Throws if the encoding cannot hold `text`. */
  check?(text: string): void;
  save(text: string): Promise<void>;
}

export async function openTextFile(file: string, files: Files, legacyEncoding: string | undefined): Promise<TextFile> {
  const save = (text: string): Promise<void> => files.write(file, text);
  if (files.isUnsaved(file)) return { text: await files.read(file), save };

  const bytes = await readBytes(file, files.disk);
  if (!isUtf16(bytes) && bytes.includes(0)) {
    throw new Error(`${file} is binary, or UTF-16 with no byte order mark. Use execute_bash for it.`);
  }
  if (isUtf16(bytes) || isUtf8(bytes)) return { text: decodeText(bytes, file), save };

  const { encode, ...legacy } = await (legacyEncoding ? named(file, bytes, legacyEncoding) : unnamed(file, bytes));
  return { ...legacy, save: (text) => (files.isUnsaved(file) ? save(text) : files.disk.write(file, encode(text))) };
}

export async function readBytes(file: string, disk: Disk): Promise<Buffer> {
  const stats = await disk.stat(file);
  if (!stats) throw new Error(`${file} does not exist.`);
  if (stats.kind !== 'file')
    throw new Error(`${file} is ${stats.kind === 'directory' ? 'a directory' : 'not a regular file'}.`);
  if (stats.size > MAX_BYTES) throw new Error(`${file} is over 16 MB. Use execute_bash, with grep or sed, for it.`);
  return disk.read(file);
}

type Legacy = Omit<TextFile, 'save'> & { encode: (text: string) => Buffer };

async function named(file: string, bytes: Buffer, encoding: string): Promise<Legacy> {
  const { iconv } = await import('./encodings.lazy');
  const unknown = `The option legacyEncoding is "${encoding}", which is not a known encoding.`;
  if (!iconv.encodingExists(encoding)) throw new Error(unknown);
  const encode = (text: string): Buffer => iconv.encode(text, encoding);
  const text = iconv.decode(bytes, encoding);
  // Writing it back would change bytes that no edit touched.
  if (!encode(text).equals(bytes)) return unnamed(file, bytes);
  return {
    text,
    encode,
    check(edited) {
      const lost = edited.match(NOT_ASCII)?.find((run) => iconv.decode(encode(run), encoding) !== run);
      if (lost) throw new Error(`${file} is in ${encoding}, which cannot hold "${lost}". Nothing was changed.`);
    },
  };
}

/** Latin-1 gives every byte back as it was. What the bytes mean is unknown, so none but ASCII may be added. */
function unnamed(file: string, bytes: Buffer): Legacy {
  const text = bytes.toString('latin1');
  return {
    text,
    note: 'It is not UTF-8. Bytes outside ASCII are shown as Latin-1, and are kept as they are.',
    encode: (edited) => Buffer.from(edited, 'latin1'),
    check(edited) {
      const present = new Set(text.match(NOT_ASCII));
      const added = edited.match(NOT_ASCII)?.find((run) => !present.has(run));
      if (!added) return;
      throw new Error(
        `${file} is in an unknown encoding, not UTF-8, so "${added}" cannot be written to it. Nothing was changed. ` +
          "Keep to ASCII, or ask the user to set the code plugin's legacyEncoding.",
      );
    },
  };
}
