const JOINED_AT = 512;

/**
 * All of a text that arrives in small pieces. With `+=`, V8 would keep a node for each piece, which takes several times
 * the memory of a model's words.
 */
export class TextBuffer {
  length = 0;
  private joined = '';
  private readonly pieces: string[] = [];

  get text(): string {
    return this.joined + this.pieces.join('');
  }

  add(piece: string): void {
    this.pieces.push(piece);
    this.length += piece.length;
    if (this.length - this.joined.length >= JOINED_AT) this.joined += this.pieces.splice(0).join('');
  }
}
