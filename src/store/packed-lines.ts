import { promisify } from 'node:util';
import zlib from 'node:zlib';

const gzip = promisify(zlib.gzip);
const gunzip = promisify(zlib.gunzip);

const BLOCK_BYTES = 64 * 1024;
/** How zlib begins each member of a gzip file. */
const MEMBER_START = Buffer.from([0x1f, 0x8b, 8, 0, 0, 0, 0, 0]);

/** An ordinary gzip file, with a member for each block of whole lines, so that a bad byte costs only its block. */
export async function pack(lines: Buffer): Promise<Buffer> {
  const members: Buffer[] = [];
  for (let start = 0; start < lines.length;) {
    const end = lines.indexOf('\n', start + BLOCK_BYTES) + 1 || lines.length;
    members.push(await gzip(lines.subarray(start, end)));
    start = end;
  }
  return Buffer.concat(members);
}

export async function unpack(packed: Buffer): Promise<{ lines: Buffer; isWhole: boolean }> {
  const blocks: Buffer[] = [];
  let isWhole = packed.length > 0;
  for (let start = 0; start < packed.length;) {
    const next = packed.indexOf(MEMBER_START, start + 1);
    const member = packed.subarray(start, next < 0 ? undefined : next);
    const block = await gunzip(member).catch(() => undefined);
    if (block) blocks.push(block);
    // A member ends with the length of its text. If this does not, zlib has passed over the next one's broken start.
    isWhole &&= block !== undefined && member.readUInt32LE(member.length - 4) === block.length;
    start += member.length;
  }
  return { lines: Buffer.concat(blocks), isWhole };
}
