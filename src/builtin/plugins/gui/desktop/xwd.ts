import type { Pixels } from '../pictures.lazy';

const COLOUR_BYTES = 12;
const Z_PIXMAP = 2;

/** What `xwd` writes: a header of big-endian words, a colour table, and rows in the X server's own layout. */
export function readXwd(dump: Buffer): Pixels {
  const word = (index: number): number => dump.readUInt32BE(index * 4);
  const [width, height, bytesPerPixel, bytesPerRow] = [word(4), word(5), word(11) / 8, word(12)];
  const masks = [word(14), word(15), word(16)];
  if (word(2) !== Z_PIXMAP || ![2, 3, 4].includes(bytesPerPixel) || masks.includes(0)) {
    throw new Error(`The display has ${word(3)} bits of colour. Screenshots need 16 or more.`);
  }
  const start = word(0) + word(19) * COLOUR_BYTES;
  const littleEndian = word(7) === 0;
  const [red = 0, green = 0, blue = 0] = masks;
  const data = Buffer.alloc(width * height * 4, 0xff);
  for (let y = 0, to = 0; y < height; y++) {
    for (let x = 0, from = start + y * bytesPerRow; x < width; x++, from += bytesPerPixel, to += 4) {
      const pixel = littleEndian ? dump.readUIntLE(from, bytesPerPixel) : dump.readUIntBE(from, bytesPerPixel);
      data[to] = ((pixel & red) * 255) / red;
      data[to + 1] = ((pixel & green) * 255) / green;
      data[to + 2] = ((pixel & blue) * 255) / blue;
    }
  }
  return { width, height, data };
}
