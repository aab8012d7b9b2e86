import type { Attachment } from '../../src/chat/mail';

/** What every provider takes. Models see no more detail in a larger image. */
const LONGEST_SIDE = 2000;
const MOST_BYTES = 3_700_000;
const LARGEST_FILE = 50_000_000;

/** Not SVG, which is a document rather than a picture. */
export const IMAGE_TYPES = ['image/png', 'image/jpeg', 'image/gif', 'image/webp'];

export function isPastedImage({ path }: Attachment): boolean {
  return /[\\/]images[\\/]pasted-[\da-f]{16}\.\w+$/.test(path);
}

/** The file in base64, scaled down or converted if a model would not take it as it is. Throws, fit to show. */
export async function fitForModel(file: File): Promise<string> {
  if (file.size > LARGEST_FILE) throw new Error(`${file.name} has over ${LARGEST_FILE / 1e6} MB. Crop or shrink it.`);
  const bitmap = await createImageBitmap(file).catch(() => {
    throw new Error(`${file.name} cannot be read as an image. To attach another kind of file, type @.`);
  });
  try {
    const scale = Math.min(1, LONGEST_SIDE / Math.max(bitmap.width, bitmap.height));
    const fits = scale === 1 && file.size <= MOST_BYTES && IMAGE_TYPES.includes(file.type);
    return await base64Of(fits ? file : await redrawn(bitmap, scale));
  } finally {
    bitmap.close();
  }
}

async function redrawn(bitmap: ImageBitmap, scale: number): Promise<Blob> {
  const [width, height] = [Math.ceil(bitmap.width * scale), Math.ceil(bitmap.height * scale)];
  const canvas = new OffscreenCanvas(width, height);
  const context = canvas.getContext('2d');
  if (!context) throw new Error('The image is too large, and this window cannot scale it down.');
  context.imageSmoothingQuality = 'high';
  context.drawImage(bitmap, 0, 0, width, height);
  const sharp = await canvas.convertToBlob({ type: 'image/png' });
  return sharp.size <= MOST_BYTES ? sharp : canvas.convertToBlob({ type: 'image/jpeg', quality: 0.85 });
}

function base64Of(blob: Blob): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(typeof reader.result === 'string' ? reader.result.replace(/^.*?base64,/, '') : '');
    reader.onerror = () => reject(new Error('The image could not be read.'));
    reader.readAsDataURL(blob);
  });
}
