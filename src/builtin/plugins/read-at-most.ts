/** A whole stream. Past `maxBytes` it stops reading, and throws `complaint`. */
export async function readAtMost(
  stream: AsyncIterable<Uint8Array> | null,
  maxBytes: number,
  complaint: string,
): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of stream ?? []) {
    size += chunk.length;
    if (size > maxBytes) throw new Error(complaint);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
