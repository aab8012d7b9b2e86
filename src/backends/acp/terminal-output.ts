/** The most that is kept for an agent that sets no limit, or a greater one. */
const MAX_BYTES = 8 * 1024 * 1024;

/** The end of a command's output, with the pseudoterminal's line ends turned back into newlines. */
export class TerminalOutput {
  private chunks: Buffer[] = [];
  private size = 0;
  private total = 0;
  private heldBack = '';
  private readonly limit: number;

  constructor(limit: number | null | undefined) {
    this.limit = Math.min(limit ?? MAX_BYTES, MAX_BYTES);
  }

  /** Returns the text that was added. A closing carriage return waits for what follows it. */
  push(data: string): string {
    const text = this.heldBack + data;
    this.heldBack = text.endsWith('\r') ? '\r' : '';
    return this.add(text.slice(0, text.length - this.heldBack.length).replaceAll('\r\n', '\n'));
  }

  end(): string {
    const rest = this.heldBack;
    this.heldBack = '';
    return this.add(rest);
  }

  read(): { output: string; truncated: boolean } {
    const bytes = this.compact();
    let start = 0;
    // The cut may have fallen inside a character.
    while (((bytes[start] ?? 0) & 0xc0) === 0x80) start++;
    return { output: bytes.toString('utf8', start), truncated: this.total > this.limit };
  }

  private add(text: string): string {
    const chunk = Buffer.from(text);
    this.chunks.push(chunk);
    this.size += chunk.length;
    this.total += chunk.length;
    if (this.size > 2 * this.limit) this.compact();
    return text;
  }

  private compact(): Buffer {
    const kept = Buffer.concat(this.chunks).subarray(Math.max(0, this.size - this.limit));
    this.chunks = [kept];
    this.size = kept.length;
    return kept;
  }
}
