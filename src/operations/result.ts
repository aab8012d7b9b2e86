import { isRecord } from '../system/json';

/** A result with its `image_base64` taken out, since a model must get that as an image and not as text. */
export function splitImage(result: unknown): { rest: unknown; images: { mimeType: string; data: string }[] } {
  if (!isRecord(result) || typeof result.image_base64 !== 'string') return { rest: result, images: [] };
  const { image_base64: data, ...rest } = result;
  return { rest, images: [{ mimeType: `image/${String(rest.format)}`, data }] };
}
