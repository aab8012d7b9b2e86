import path from 'node:path';

/** Providers take 5 MB of base64. */
export const MAX_IMAGE_BYTES = 3_700_000;

const IMAGE_TYPES = new Map([
  ['.png', 'image/png'],
  ['.jpg', 'image/jpeg'],
  ['.jpeg', 'image/jpeg'],
  ['.gif', 'image/gif'],
  ['.webp', 'image/webp'],
]);

/** Absent unless the file's name is that of an image which models can see. */
export function imageTypeOf(file: string): string | undefined {
  return IMAGE_TYPES.get(path.extname(file).toLowerCase());
}

export function canBeSeen(mimeType: string, bytes: number): boolean {
  return [...IMAGE_TYPES.values()].includes(mimeType) && bytes <= MAX_IMAGE_BYTES;
}
