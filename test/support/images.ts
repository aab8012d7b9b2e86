/** One pixel, in base64. */
export const PNG = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';

/** That PNG with padding after its end, which makes it this large. */
export function pngOf(bytes: number): string {
  return Buffer.concat([Buffer.from(PNG, 'base64')], bytes).toString('base64');
}
