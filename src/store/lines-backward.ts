import fs from 'node:fs';

const BLOCK_BYTES = 64 * 1024;
const NEWLINE = 0x0a;

/** A file's lines from last to first, reading no more of it than the caller takes. A missing file has none. */
export function* linesBackward(file: string): Generator<string, void> {
  let position = fs.statSync(file, { throwIfNoEntry: false })?.size ?? 0;
  if (position === 0) return;
  const descriptor = fs.openSync(file, 'r');
  try {
    let tail: Buffer[] = [];
    while (position > 0) {
      const block = Buffer.allocUnsafe(Math.min(BLOCK_BYTES, position));
      position -= block.length;
      fs.readSync(descriptor, block, 0, block.length, position);
      let end = block.length;
      while (end > 0) {
        const newline = block.lastIndexOf(NEWLINE, end - 1);
        if (newline < 0) break;
        yield Buffer.concat([block.subarray(newline + 1, end), ...tail]).toString();
        tail = [];
        end = newline;
      }
      tail.unshift(block.subarray(0, end));
    }
    yield Buffer.concat(tail).toString();
  } finally {
    fs.closeSync(descriptor);
  }
}
