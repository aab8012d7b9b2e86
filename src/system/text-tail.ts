/** The last characters of a stream. It joins its pieces only when it is read, so a flood makes no copies. */
export class TextTail {
  private pieces: string[] = [];
  private length = 0;

  constructor(private readonly limit: number) {}

  get text(): string {
    return this.pieces.join('').slice(-this.limit);
  }

  add(piece: string): void {
    this.pieces.push(piece);
    this.length += piece.length;
    if (this.length <= 2 * this.limit) return;
    let start = this.pieces.length;
    for (this.length = 0; this.length < this.limit;) this.length += this.pieces[--start]?.length ?? 0;
    this.pieces = this.pieces.slice(start);
  }
}
