import { PNG } from 'pngjs';
import { MAX_IMAGE_BYTES } from '../../images';
import type { Fit, Screenshot, Size } from './operator';

/** Four bytes a pixel: red, green, blue and alpha. */
export interface Pixels extends Size {
  data: Buffer;
}

export function readPng(bytes: Uint8Array): Pixels {
  return PNG.sync.read(Buffer.from(bytes));
}

/** A PNG of the size that `fit` gives, or smaller if a provider would refuse that. */
export function screenshotOf(pixels: Pixels, screen: Size, fit: Fit): Screenshot {
  let size = fit({ width: pixels.width, height: pixels.height });
  for (;;) {
    const png = Object.assign(new PNG(), shrunk(pixels, size));
    // One filter for all rows takes a fifth of the time of trying each.
    const bytes = PNG.sync.write(png, { colorType: 2, filterType: 1, deflateLevel: 6, deflateStrategy: 0 });
    if (bytes.length <= MAX_IMAGE_BYTES) return { mimeType: 'image/png', data: bytes.toString('base64'), size, screen };
    size = { width: Math.round(size.width * 0.7), height: Math.round(size.height * 0.7) };
  }
}

/** Each new pixel is the mean of the area that it covers, which keeps small text legible. */
function shrunk(source: Pixels, { width, height }: Size): Pixels {
  const { data: from } = source;
  if (width === source.width && height === source.height) return { width, height, data: from };
  const data = Buffer.alloc(width * height * 4, 0xff);
  const [across, down] = [source.width / width, source.height / height];
  for (let y = 0; y < height; y++) {
    const [top, bottom] = [y * down, Math.min(source.height, (y + 1) * down)];
    for (let x = 0; x < width; x++) {
      const left = x * across;
      const right = Math.min(source.width, left + across);
      let red = 0;
      let green = 0;
      let blue = 0;
      for (let row = Math.floor(top); row < bottom; row++) {
        const rowShare = (Math.min(bottom, row + 1) - Math.max(top, row)) / (across * down);
        for (let column = Math.floor(left); column < right; column++) {
          const share = rowShare * (Math.min(right, column + 1) - Math.max(left, column));
          const at = (row * source.width + column) * 4;
          red += (from[at] ?? 0) * share;
          green += (from[at + 1] ?? 0) * share;
          blue += (from[at + 2] ?? 0) * share;
        }
      }
      const at = (y * width + x) * 4;
      data[at] = red + 0.5;
      data[at + 1] = green + 0.5;
      data[at + 2] = blue + 0.5;
    }
  }
  return { width, height, data };
}
